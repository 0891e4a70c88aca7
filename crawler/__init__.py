"""The Scrapy project: where to go, how politely, and what a page holds."""
