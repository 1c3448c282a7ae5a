package finding

// Advice explains a code to the reader of a report.
type Advice struct {
	// Title names the fault in a few words.
	Title string
	// Why says what the fault costs, and Fix what to do about it.
	Why, Fix string
}

// AdviceFor returns the explanation of a code, which is empty for one that it does not know.
func AdviceFor(code string) Advice { return advice[code] }

var advice = map[string]Advice{
	"duplicate_entrance": {
		"A page opens under another spelling",
		"Search engines, caches and analytics count each spelling as a page of its own, and links are split between them.",
		"Redirect every other spelling to one address. The suggested Caddyfile does that.",
	},
	"duplicate_content": {
		"The same page at different addresses",
		"Search engines choose one copy themselves, and links to the others count for less.",
		"Redirect the copies to one address, or name it in their rel=canonical.",
	},
	"side_door": {
		"A locked page opens under another spelling",
		"Anyone who changes the spelling gets past the access rule.",
		"Make the access rule cover every spelling, or redirect before it applies.",
	},
	"conflict": {
		"A page needs an unusual spelling",
		"The default rules would merge its slashes or change its escapes, and the origin has no such page.",
		"Keep the suggested path block, which turns that rule off there.",
	},
	"redirect_loop": {
		"A redirect never arrives",
		"Visitors get a browser error in place of the page.",
		"Remove one of the rules that undo each other.",
	},
	"redirect_chain": {
		"Several redirects in a row",
		"Each hop costs visitors a round trip, and crawlers give up after a few.",
		"Send the first address straight to the last.",
	},
	"redirect_drops_query": {
		"A redirect loses the query",
		"Searches, filters and campaign tags do not reach the page.",
		"Carry the query over to the new address.",
	},
	"catch_all": {
		"Any path answers 200",
		"Mistyped and invented addresses look like pages, so crawlers keep asking for them.",
		"Answer 404 for paths that do not exist, or add a guard.",
	},
	"crawl_trap": {
		"A link leads deeper for ever",
		"Crawlers spend their visits on addresses that are no pages.",
		"Start the link with a slash, and answer 404 for paths that do not exist.",
	},
	"endless_space": {
		"Addresses without end",
		"Crawlers can follow these links for ever, and reach real pages later or not at all.",
		"Close a calendar with the guard's calendar line, and end a pager at its last page.",
	},
	"facet_explosion": {
		"Filters multiply into many pages",
		"Every mix of filters is one more address to crawl and to cache.",
		"List the filters in the guard's facets line.",
	},
	"link_broken": {
		"A link leads to no page",
		"Visitors who follow it reach an error.",
		"Restore the page, redirect its address, or correct the link.",
	},
	"link_not_canonical": {
		"A link names another spelling",
		"Each click costs a redirect, or opens a duplicate.",
		"Link to the address that the site settles on.",
	},
	"link_depends_on_base": {
		"A relative link has two meanings",
		"Where it leads depends on the spelling by which the page was opened.",
		"Start the link with a slash, or redirect one of the spellings.",
	},
	"link_parsers_disagree": {
		"Browsers and crawlers read a link differently",
		"Crawlers request an address that no visitor ever sees.",
		"Write the link as a plain path or a whole URL.",
	},
	"canonical_mismatch": {
		"rel=canonical names another address",
		"Search engines index the address that is named, or ignore a tag that makes no sense.",
		"Make tags, links, redirects and the sitemap agree on one address that works.",
	},
	"canonical_conflict": {
		"A page names two canonical addresses",
		"Search engines may ignore both.",
		"Keep one rel=canonical, in the head or in the Link header.",
	},
	"meta_refresh": {
		"A page redirects with a meta refresh",
		"It answers 200, so caches and many crawlers take it for a page.",
		"Answer with a 301 or 308, and link to the final address.",
	},
	"hreflang_mismatch": {
		"hreflang is invalid or not returned",
		"Search engines ignore such a link, and may show visitors the wrong language.",
		"Give every version the same list, itself included, with valid codes and absolute, canonical URLs.",
	},
	"timeout": {
		"A page is too slow",
		"Crawlers and visitors give up, and its links were not checked.",
		"Find out why it is slow, or raise --timeout.",
	},
	"body_too_large": {
		"A page is very large",
		"Crawlers read only its start.",
		"Split the page.",
	},
	"not_checked": {
		"Could not be checked",
		"Nothing is known about these, so the report may be missing faults.",
		"Remove the cause that each one names, and run again.",
	},
	"xml_syntax": {
		"The XML is broken",
		"Search engines may refuse the whole file.",
		"Mend the line, or have sitemap build write the file.",
	},
	"schema": {
		"The XML does not follow the sitemap schema",
		"Strict readers refuse the file, and others skip the element.",
		"Write loc, lastmod, changefreq and priority once each, in that order, before any extension.",
	},
	"extension": {
		"An image, video or news entry is faulty",
		"Search engines skip the entry.",
		"Give it the required elements, with absolute URLs.",
	},
	"wrong_encoding": {
		"The file is not UTF-8",
		"The protocol allows no other encoding, so addresses may be misread.",
		"Save the file as UTF-8, and declare that.",
	},
	"not_a_sitemap": {
		"The file is no sitemap",
		"Search engines find no address in it.",
		"Serve a urlset, an index or one URL a line.",
	},
	"wrong_namespace": {
		"The namespace is wrong",
		"Search engines may refuse the file.",
		"Declare the namespace of sitemaps.org on the root element.",
	},
	"missing_loc": {
		"An entry has no address",
		"The entry is skipped.",
		"Put its URL in a loc element.",
	},
	"empty": {
		"The sitemap lists nothing",
		"Search engines report it as an error.",
		"Add URLs, or remove the file.",
	},
	"too_many_urls": {
		"Too many entries in one file",
		"Search engines refuse a file with more than 50,000.",
		"Split it, as sitemap build does.",
	},
	"too_large": {
		"The sitemap is too large",
		"What lies past the limit is not read.",
		"Split it, as sitemap build does.",
	},
	"too_long": {
		"An address is too long or too short",
		"The schema allows 12 to 2,048 characters.",
		"Change the address, or leave it out.",
	},
	"missing_part": {
		"A listed sitemap cannot be read",
		"Its pages are announced to nobody, and were not checked.",
		"Restore the file, or remove it from the index.",
	},
	"index_loop": {
		"Indexes without end",
		"Crawlers stop before they reach the pages.",
		"List every sitemap in one index.",
	},
	"nested_index": {
		"An index lists an index",
		"Google does not read an index inside another.",
		"List its sitemaps in the top index, or name both in robots.txt.",
	},
	"outside_folder": {
		"An address is outside the sitemap's folder",
		"A sitemap speaks only for its own folder, unless robots.txt or a search console names it.",
		"Move the sitemap up, or name it in robots.txt.",
	},
	"not_absolute": {
		"An address is not absolute",
		"Search engines skip it.",
		"Write it with scheme and host.",
	},
	"wrong_host": {
		"An address is on another host",
		"A sitemap speaks for one host only.",
		"Correct it, or move it to that host's sitemap.",
	},
	"wrong_scheme": {
		"An address has the other scheme",
		"Crawlers are sent to a redirect or a duplicate.",
		"Write every address with the site's scheme.",
	},
	"not_canonical": {
		"An address is not in its canonical form",
		"Crawlers are sent to a redirect or a duplicate.",
		"List the canonical form.",
	},
	"duplicate": {
		"An address is listed twice",
		"Crawlers cannot tell which entry holds.",
		"Keep one entry.",
	},
	"lastmod_format": {
		"A date cannot be read",
		"Search engines ignore it.",
		"Write a whole date, or a time with seconds and zone.",
	},
	"lastmod_future": {
		"A date is in the future",
		"Search engines stop trusting the sitemap's dates.",
		"Give the date of the last real change.",
	},
	"lastmod_uniform": {
		"Nearly all dates are the same",
		"They look like the time of the build, so search engines ignore them.",
		"Give each page its own date, or none.",
	},
	"redirects": {
		"A listed address redirects",
		"Crawlers spend a request on an address that is no page.",
		"List the final address.",
	},
	"broken": {
		"A listed address does not work",
		"Crawlers are sent to an error.",
		"Mend the page, or remove the entry.",
	},
	"soft_404": {
		"A listed address gives the page for unknown paths",
		"Search engines treat it as missing.",
		"Mend the page, or remove the entry.",
	},
	"noindex": {
		"A listed page is marked noindex",
		"The sitemap asks for what the page forbids.",
		"Remove the mark, or the entry.",
	},
	"robots_blocked": {
		"robots.txt forbids a listed page",
		"Crawlers may not read it.",
		"Allow it, or remove the entry.",
	},
	"not_in_robots": {
		"robots.txt does not name the sitemap",
		"Crawlers that were not told of it will not find it.",
		"Add a Sitemap line.",
	},
	"wrong_content_type": {
		"The sitemap is served as another type",
		"Some readers refuse it.",
		"Serve XML as application/xml.",
	},
	"orphan": {
		"No link leads to a page",
		"Visitors cannot reach it, and search engines think little of it.",
		"Link to it, or retire it.",
	},
	"unlisted": {
		"A page is not in the sitemap",
		"Search engines find it, and its changes, later.",
		"Add it to the sitemap.",
	},
	"never_crawled": {
		"No crawler asked for a page",
		"A page that is not crawled cannot be indexed.",
		"Link to it from pages that are crawled.",
	},
}
