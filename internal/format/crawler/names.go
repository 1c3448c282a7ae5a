package crawler

import "strings"

// The names are the product tokens that their operators publish. One needs to
// be here only for its group, or where nothing in its agent says "robot".
const (
	searchNames = `
		Googlebot Googlebot-Image Googlebot-Mobile Googlebot-News Googlebot-Video Storebot-Google
		bingbot msnbot BingPreview Slurp Y!J-BRW Y!J-ASR Y!J-WSC Applebot DuckDuckBot
		YandexBot YandexImages YandexMobileBot YandexVideo YandexMedia YandexNews YandexBlogs YandexRenderResourcesBot
		Baiduspider Sogou 360Spider HaosouSpider YisouSpider Sosospider EasouSpider PetalBot AspiegelBot
		Yeti Daumoa SeznamBot Qwantify Qwantbot MojeekBot Bravebot Kagibot coccocbot Mail.RU_Bot
		Exabot VoilaBot psbot Gigabot SeekportBot StractBot yacybot search.marginalia.nu`

	aiNames = `
		GPTBot ChatGPT-User OAI-SearchBot ClaudeBot Claude-User Claude-SearchBot Claude-Web anthropic-ai
		PerplexityBot Perplexity-User Google-Extended Google-CloudVertexBot Google-NotebookLM Google-Agent
		GoogleAgent-Mariner Gemini-Deep-Research Applebot-Extended meta-externalagent meta-externalfetcher
		meta-webindexer FacebookBot Amazonbot Amzn-SearchBot Amzn-User bedrockbot NovaAct Bytespider TikTokSpider CCBot
		cohere-ai cohere-training-data-crawler MistralAI-User DeepSeekBot DuckAssistBot YouBot PhindBot PanguBot
		AI2Bot Diffbot omgili omgilibot Webzio-Extended ImagesiftBot Timpibot iaskspider FirecrawlAgent img2dataset
		Manus-User TavilyBot LinerBot YandexAdditional YandexAdditionalBot`

	otherNames = `
		GoogleOther GoogleOther-Image GoogleOther-Video Google-InspectionTool AdsBot-Google Mediapartners-Google
		APIs-Google Feedfetcher-Google Google-Read-Aloud Google-Site-Verification Google-Safety FeedBurner
		AhrefsBot AhrefsSiteAudit SemrushBot SiteAuditBot MJ12bot DotBot rogerbot BLEXBot DataForSeoBot Barkrowler Sitebulb
		ia_archiver archive.org_bot heritrix Nutch Scrapy HTTrack Xenu
		facebookexternalhit facebookcatalog meta-externalads Twitterbot LinkedInBot Slackbot Discordbot TelegramBot
		Pinterestbot SkypeUriPreview Embedly Iframely FlipboardProxy
		Feedly Feedbin NewsBlur UniversalFeedParser UptimeRobot StatusCake CensysInspect`
)

// listed holds the crawlers by their names in lower case.
var listed = func() map[string]Crawler {
	byName := map[string]Crawler{
		"screaming": {Name: "Screaming Frog", Group: Other},
	}
	for group, names := range map[Group]string{Search: searchNames, AI: aiNames, Other: otherNames} {
		for name := range strings.FieldsSeq(names) {
			byName[strings.ToLower(name)] = Crawler{Name: name, Group: group}
		}
	}
	return byName
}()
