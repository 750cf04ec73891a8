module peer

go 1.24.0

require (
	github.com/gocolly/colly/v2 v2.3.0
	golang.org/x/net v0.47.0
)
