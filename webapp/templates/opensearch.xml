<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ site.name[:16] }}</ShortName>
  <Description>{{ _("Search products and compare their prices and specs across shops.") }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ absolute("/icon.svg") }}</Image>
  <Url type="text/html" template="{{ absolute("/search?q={searchTerms}") }}"/>
  <Url type="application/x-suggestions+json" template="{{ absolute("/api/suggest/opensearch?q={searchTerms}") }}"/>
</OpenSearchDescription>
