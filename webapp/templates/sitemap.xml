<?xml version="1.0" encoding="UTF-8"?>
<{{ root }} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for path in paths %}
<{{ entry }}><loc>{{ origin }}{{ path }}</loc></{{ entry }}>
{% endfor %}
</{{ root }}>
