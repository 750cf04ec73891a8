"""Scrapy at its fastest: the parser directly, with no link extractor, item pipeline or saved state,
and with cookies, referrers, meta refresh, robots.txt, logging and the telnet console off. Repeated
links are dropped before they become requests.
Usage: scrapy runspider spider.py -a starts=URL,URL -a out=FILE"""

import json
from urllib.parse import urljoin

import lxml.html
import scrapy

if scrapy.version_info >= (2, 20):
    # It comes with Scrapy, and is faster than lxml because it builds no tree.
    import frostwork

    FIELDS = (
        frostwork.Page()
        .field("title", "title::text")
        .field_join("text", "body ::text", "")
        .field_all("hrefs", "a::attr(href)")
    )

    def extract(body):
        page = FIELDS.extract(body, encoding="utf-8").to_dict()
        return page["title"], page["text"], page["hrefs"]

else:

    def extract(body):
        page = lxml.html.document_fromstring(body)
        hrefs = [link.get("href", "") for link in page.iter("a")]
        return page.findtext(".//title"), page.body.text_content(), hrefs


class Site(scrapy.Spider):
    name = "site"
    custom_settings = {
        "COOKIES_ENABLED": False,
        "LOG_LEVEL": "ERROR",
        "METAREFRESH_ENABLED": False,
        "REFERER_ENABLED": False,
        "ROBOTSTXT_OBEY": False,
        "TELNETCONSOLE_ENABLED": False,
    }

    async def start(self):
        # Scrapy calls this from 2.13 on, and start_requests before.
        for request in self.start_requests():
            yield request

    def start_requests(self):
        starts = self.starts.split(",")
        self.seen = set(starts)
        self.file = open(self.out, "w")
        for url in starts:
            yield scrapy.Request(url, dont_filter=True, cb_kwargs={"scope": urljoin(url, ".")})

    def parse(self, response, scope):
        title, text, hrefs = extract(response.body)
        record = {"id": response.url, "title": title, "text": text}
        self.file.write(json.dumps(record) + "\n")
        for href in {href.partition("#")[0] for href in hrefs}:
            if not href.endswith(".html") or "?" in href:
                continue
            url = urljoin(response.url, href)
            if url.startswith(scope) and url not in self.seen:
                self.seen.add(url)
                yield scrapy.Request(url, dont_filter=True, cb_kwargs={"scope": scope})

    def closed(self, reason):
        self.file.close()
