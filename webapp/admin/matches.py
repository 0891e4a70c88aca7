"""Review of doubtful matches, with merge and split."""

from flask import request
from flask.typing import ResponseReturnValue

from catalog.matching import decisions
from webapp.admin.console import action, blueprint, home, number_field, see
from webapp.admin.curation import products_for
from webapp.admin.showing import show

_PAIRS_SHOWN = 20


@blueprint.get("/matches")
def matches() -> ResponseReturnValue:
    found = products_for(request.args.get("find", ""))
    return show("matches.html", pairs=decisions.doubtful(home(), _PAIRS_SHOWN), found=found)


@action("/matches/merge", matches)
def merge() -> ResponseReturnValue:
    decisions.merge_products(home(), number_field("one"), number_field("other"))
    return see("admin.matches", done="live")


@action("/matches/apart", matches)
def keep_apart() -> ResponseReturnValue:
    decisions.keep_apart(home(), number_field("one"), number_field("other"))
    return see("admin.matches", done="saved")


@action("/matches/split", matches)
def split() -> ResponseReturnValue:
    product = decisions.split_offer(home(), number_field("offer"))
    return see("admin.matches", done="live", find=product)
