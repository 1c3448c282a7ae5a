package suspect

import (
	"net/http"
	"testing"
)

func TestWhoIsKeptOutOfAnEndlessSpace(t *testing.T) {
	for want, headers := range map[bool][]http.Header{
		true:  {{}, {"Referer": {"https://example.net/"}}, {"Sec-Fetch-Site": {"cross-site"}}, {"User-Agent": {"Googlebot/2.1"}, "Cookie": {"a=b"}}},
		false: {{"Cookie": {"a=b"}}, {"Referer": {"https://www.example.com/shop"}}, {"Sec-Fetch-Site": {"same-origin"}}},
	} {
		for _, h := range headers {
			if IsKeptOut(h, "example.com") != want {
				t.Errorf("%v: want %v", h, want)
			}
		}
	}
}
