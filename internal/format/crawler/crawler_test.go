package crawler

import (
	"strings"
	"testing"
)

const chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

var crawlers = map[string]Crawler{
	"Mozilla/5.0 (compatible; GoogleOther)": {"GoogleOther", Other},
	"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0; +https://openai.com/bot": {"ChatGPT-User", AI},
	"Mozilla/5.0 (compatible; YandexImages/3.0; +http://yandex.com/bots)":                                       {"YandexImages", Search},
	chrome + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)":                                    {"Googlebot", Search},
	"googlebot":              {"Googlebot", Search},
	"msnbot-media/1.1":       {"msnbot-media", Search},
	"Ai2Bot-Dolma":           {"Ai2Bot-Dolma", AI},
	"Sogou web spider/4.0":   {"Sogou", Search},
	"meta-externalagent/1.1": {"meta-externalagent", AI},
	"Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/)": {"Slurp", Search},
	"Screaming Frog SEO Spider/21.0":                                 {"Screaming Frog", Other},
	"AcmeBot/1.0 (like Googlebot)":                                   {"AcmeBot", Other},
	"Acme Feed Reader/1.1 (http://example.com/)":                     {"Acme Feed Reader", Other},
	"Acme web crawler":                                               {"Acme", Other},
	"Mozilla/5.0 (compatible; Acme/1.0; team@example.com)":           {"Acme", Other},
	"Acme/2 (+https://example.com/about)":                            {"Acme", Other},
	chrome + " (+https://example.com/)":                              {"unnamed", Other},
}

func TestCrawlersAreNamedAndGrouped(t *testing.T) {
	t.Parallel()
	for agent, want := range crawlers {
		if got, ok := Identify(agent); got != want || !ok {
			t.Errorf("%s: got %v, want %v", agent, got, want)
		}
		var cache Cache
		cache.Identify(agent)
		if got, _ := cache.Identify(agent); got != want {
			t.Errorf("%s: the cache gives %v", agent, got)
		}
	}
}

func TestBrowsersAndToolsAreNoCrawlers(t *testing.T) {
	t.Parallel()
	for _, agent := range []string{
		"", "-", chrome, "curl/8.5.0", "Go-http-client/1.1",
		strings.Replace(chrome, "Chrome", "HeadlessChrome", 1),
		"Mozilla/5.0 (Linux; Android 11; CUBOT KingKong 5) Chrome/120.0 Mobile",
		"Mozilla/5.0 (Linux; Android 9; POWER BOT Build/V@1.2) Chrome/120.0 Mobile",
		"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)",
		chrome + " YandexSearch/7.16 YaBrowser/24.1 DuckDuckGo/5 SogouMobileBrowser/5.2 [Pinterest/Android]",
	} {
		if got, ok := Identify(agent); ok {
			t.Errorf("%s is taken for %v", agent, got)
		}
	}
}

func TestIdentifyDoesNotAllocate(t *testing.T) {
	for agent := range crawlers {
		if n := testing.AllocsPerRun(10, func() { Identify(agent) }); n != 0 {
			t.Errorf("%s: %v allocations", agent, n)
		}
	}
}

func FuzzIdentify(f *testing.F) {
	for agent := range crawlers {
		f.Add(agent)
	}
	f.Fuzz(func(t *testing.T, agent string) {
		if got, ok := Identify(agent); ok != (got.Name != "" && got.Group != "") || len(got.Name) > maxName {
			t.Errorf("got %v, %v", got, ok)
		}
	})
}

func BenchmarkIdentifyABrowser(b *testing.B) {
	for b.Loop() {
		Identify(chrome)
	}
}
