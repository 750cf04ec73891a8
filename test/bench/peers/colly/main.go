// Colly at its fastest: asynchronous, with a kept connection for each request at once, no cookies or
// robots.txt, and fewer garbage collections. One pass of the tokenizer under its OnHTML replaces the
// tree and selectors. Repeated links are dropped before they become requests.
// Usage: peer URL FILE CONCURRENCY
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"
)

type record struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func parse(page []byte) (title, text string, hrefs map[string]bool) {
	hrefs = map[string]bool{}
	var body strings.Builder
	inBody := false
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			return title, body.String(), hrefs
		case html.TextToken:
			if inBody {
				body.Write(tokens.Text())
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			name, more := tokens.TagName()
			switch string(name) {
			case "body":
				inBody = true
			case "title":
				if !inBody && tokens.Next() == html.TextToken {
					title = string(tokens.Text())
				}
			case "a":
				for more {
					var key, value []byte
					if key, value, more = tokens.TagAttr(); string(key) != "href" {
						continue
					}
					href, _, _ := bytes.Cut(value, []byte("#"))
					if bytes.HasSuffix(href, []byte(".html")) && !bytes.ContainsRune(href, '?') {
						hrefs[string(href)] = true
					}
				}
			}
		}
	}
}

func main() {
	start := os.Args[1]
	scope := start[:strings.LastIndex(start, "/")+1]
	file, err := os.Create(os.Args[2])
	check(err)
	concurrency, err := strconv.Atoi(os.Args[3])
	check(err)
	debug.SetGCPercent(400)

	crawler := colly.NewCollector(colly.Async(), colly.AllowURLRevisit(), colly.MaxBodySize(0))
	crawler.DisableCookies()
	crawler.WithTransport(&http.Transport{MaxIdleConnsPerHost: concurrency})
	check(crawler.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: concurrency}))

	var seen sync.Map
	visit := func(url string) {
		if _, isSeen := seen.LoadOrStore(url, true); !isSeen {
			check(crawler.Visit(url))
		}
	}
	var writing sync.Mutex
	out := bufio.NewWriterSize(file, 1<<16)
	crawler.OnResponse(func(response *colly.Response) {
		base := response.Request.URL
		title, text, hrefs := parse(response.Body)
		for href := range hrefs {
			// Request.AbsoluteURL would parse the base again for every link.
			if link, err := base.Parse(href); err == nil {
				if url := link.String(); strings.HasPrefix(url, scope) {
					visit(url)
				}
			}
		}
		line, err := json.Marshal(record{base.String(), title, text})
		check(err)
		writing.Lock()
		defer writing.Unlock()
		out.Write(line)
		out.WriteByte('\n')
	})
	visit(start)
	crawler.Wait()
	check(out.Flush())
}
