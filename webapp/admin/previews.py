"""From a pasted address to a saved site: see what a page yields, correct it, and keep the rules."""

from urllib.parse import urljoin

from flask import request
from flask.typing import ResponseReturnValue

from catalog import site_changes, sites
from catalog.errors import UserError
from catalog.previews import Preview, Question, read_preview, request_preview
from webapp.admin.console import action, blueprint, field, home, reader, see
from webapp.admin.overview import overview
from webapp.admin.showing import show
from webapp.admin.sites import schedule_fields, site, site_with

FIELDS = ("name", "brand", "price", "list_price", "availability", "sku", "mpn", "gtin", "category")


@action("/previews", overview)
def preview_new_site() -> ResponseReturnValue:
    return _ask(Question(url=sites.start_url(field("url"))))


@action("/sites/<id:site_id>/previews", site)
def preview_site(site_id: int) -> ResponseReturnValue:
    known = site_with(site_id)
    return _ask(Question(url=sites.start_url(field("page")), site_id=known.id, rules=known.rules))


@blueprint.get("/previews/<id:preview_id>")
def preview(preview_id: int) -> ResponseReturnValue:
    found = read_preview(reader(), preview_id)
    site_id = found.question.site_id
    return show(
        "preview.html",
        preview=found,
        fields=FIELDS,
        known=site_with(site_id) if site_id else None,
        front_page=urljoin(found.question.url, "/"),
        defaults=home().settings,
    )


@action("/previews/<id:preview_id>/again", preview)
def preview_again(preview_id: int) -> ResponseReturnValue:
    """With corrections to learn from, with edited rules, or on another page."""
    found = read_preview(reader(), preview_id)
    values = {name: field(f"right_{name}") for name in FIELDS if field(f"right_{name}")}
    if field("spec_label"):
        values[f"specs.{field('spec_label')}"] = field("spec_value")
    question = Question(
        url=sites.start_url(field("page") or found.question.url),
        site_id=found.question.site_id,
        rules=request.form.get("rules", _rules_of(found)).replace("\r\n", "\n"),
        values=values,
    )
    return _ask(question)


@action("/previews/<id:preview_id>/save", preview)
def save_site(preview_id: int) -> ResponseReturnValue:
    found = read_preview(reader(), preview_id)
    rules = _rules_of(found)
    if rules and not (found.answer and found.answer.report):
        raise UserError("Rules are saved only after they have been run on a page.")
    if found.question.site_id:
        saved = site_changes.change(home(), site_with(found.question.site_id), rules=rules)
    else:
        name = field("name") or None
        saved = site_changes.register(home(), field("url"), name, rules=rules, **schedule_fields())
    if "crawl" in request.form:
        site_changes.request_crawl(home(), saved, "full")
    return see("admin.site", site_id=saved.id, done="saved")


def _rules_of(found: Preview) -> str:
    return (found.answer or found.question).rules


def _ask(question: Question) -> ResponseReturnValue:
    return see("admin.preview", preview_id=request_preview(home(), question))
