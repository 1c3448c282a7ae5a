package rules

// Config is a site's policy as its operator writes it. The JSON names are the
// Caddyfile's. The zero value turns on the spelling rules alone.
type Config struct {
	// Mode is the strongest action that any rule may take: "redirect" (the
	// default), "rewrite" or "shadow".
	Mode string `json:"mode,omitempty"`
	// Rule gives single rules an action, by name: "redirect", "rewrite",
	// "shadow" or "off". Mode caps it.
	Rule map[string]string `json:"rule,omitempty"`
	// Status is the status of a redirect: 301, 302, 307 or 308 (the default).
	Status int `json:"status,omitempty"`
	// CacheControl is sent with each redirect. The default is "private, no-store",
	// so that browsers keep no redirect and a change of policy takes effect at once.
	CacheControl string `json:"cache_control,omitempty"`

	// Methods are the methods that rules apply to. The default is GET and HEAD.
	Methods []string `json:"methods,omitempty"`
	// Except holds patterns of paths that are left alone.
	Except []string `json:"except,omitempty"`
	// SignedParams adds to the parameter names that mark a signed URL.
	SignedParams []string `json:"signed_params,omitempty"`
	// FileExtensions adds to the endings that make a segment a file, as in ".glb".
	FileExtensions []string `json:"file_extensions,omitempty"`

	// Scheme, if "https", moves plain HTTP to HTTPS.
	Scheme string `json:"scheme,omitempty"`
	// Host is the name, with an optional port, that every other host becomes.
	Host string `json:"host,omitempty"`
	// WWW is "add" or "remove", for a site of many domains.
	WWW string `json:"www,omitempty"`
	// EncodedSlash is "decode" or "reject", for %2F in a path.
	EncodedSlash string `json:"encoded_slash,omitempty"`

	PathRules
	// Path overrides PathRules for some paths. The first match wins.
	Path []PathBlock `json:"path,omitempty"`

	// ProbeRate is how many probes may be sent in a second, and in one burst.
	// The default is 200.
	ProbeRate int `json:"probe_rate,omitempty"`
	// CacheSize bounds the decision cache. The default is 32 MiB.
	CacheSize Size `json:"cache_size,omitempty"`
	// CacheTTL is how long a decision lives. The default is 5 minutes.
	CacheTTL Duration `json:"cache_ttl,omitempty"`
	// HoldSize bounds the bytes of all responses that the process holds while it
	// asks the origin. The default is 64 MB.
	HoldSize Size `json:"hold_size,omitempty"`

	// TrustForwardedHost takes the host from a trusted proxy's X-Forwarded-Host.
	TrustForwardedHost bool `json:"trust_forwarded_host,omitempty"`
	// LinkHeader adds a rel="canonical" Link to successful HTML responses. It needs Host.
	LinkHeader bool `json:"link_header,omitempty"`
	// NoVarySearch describes the parameter rules in a No-Vary-Search header.
	NoVarySearch bool `json:"no_vary_search,omitempty"`

	// Guard, if set, refuses the 200 that a catch-all gives to unknown paths.
	Guard *GuardConfig `json:"guard,omitempty"`
}

// PathRules are the options that a [PathBlock] may override. In a block, an
// option that is not set keeps the site's value, and "off" turns it off.
type PathRules struct {
	// LowercasePath lower-cases ASCII letters outside escapes, except on files.
	LowercasePath Switch `json:"lowercase_path,omitzero"`
	// StripIndex turns /a/index.html into /a/. Its default names are
	// index.html and index.htm.
	StripIndex List `json:"strip_index,omitzero"`
	// StripExtension turns /x.html into /x. Its default ending is .html.
	StripExtension List `json:"strip_extension,omitzero"`
	// TrailingSlash is "add", "remove" or "off".
	TrailingSlash string `json:"trailing_slash,omitempty"`

	// IgnoreParams stay in the address bar and are hidden from the origin.
	IgnoreParams List `json:"ignore_params,omitzero"`
	// DropParams are removed.
	DropParams List `json:"drop_params,omitzero"`
	// KeepParams are kept, and all others removed.
	KeepParams List `json:"keep_params,omitzero"`
	// DuplicateParams is "first", "last" or "off": which pair of a name to keep.
	DuplicateParams string `json:"duplicate_params,omitempty"`
	// SortParams orders pairs by name, stably.
	SortParams Switch `json:"sort_params,omitzero"`

	// Verify asks the origin before a path changes shape. It is on by default,
	// and off in shadow mode.
	Verify Switch `json:"verify,omitzero"`

	// Redirects names files of moved pages: _redirects files, CSV or TSV.
	Redirects List `json:"redirects,omitzero"`
	// ListedForm names sitemaps or lists that say how each page is spelt. After
	// the word "url" come the paths of sitemaps that the origin serves.
	ListedForm List `json:"listed_form,omitzero"`
	// UnicodeNFC puts the path in Unicode's composed form.
	UnicodeNFC Switch `json:"unicode_nfc,omitzero"`
	// StripScript turns /index.php/about into /about. Its default name is index.php.
	StripScript List `json:"strip_script,omitzero"`
	// RepairLinks removes the punctuation that mail and chat leave at the end of a
	// path, and turns "&amp;" in the query into "&".
	RepairLinks Switch `json:"repair_links,omitzero"`
	// FollowCanonical sends a page to the path that its own rel=canonical names.
	// Only a server can apply it, since it reads the page.
	FollowCanonical Switch `json:"follow_canonical,omitzero"`
	// FollowParams names parameters that only select a page, as "title" does in
	// /index.php?title=Apple. Under FollowCanonical, a page that was asked for with
	// these alone goes where its tag says, without them.
	FollowParams List `json:"follow_params,omitzero"`
	// DropDefaults holds pairs, such as "page=1", that are removed.
	DropDefaults List `json:"drop_defaults,omitzero"`
	// DropEmpty removes pairs with an empty value, for these names or for all.
	DropEmpty List `json:"drop_empty,omitzero"`
}

// PathBlock overrides rules for the paths that match one of its patterns.
type PathBlock struct {
	// Patterns are such as "/api/*" and "/users/:id".
	Patterns []string `json:"patterns"`
	PathRules
	// Rule turns "merge_slashes" or "hex_case" "off" for these paths.
	Rule map[string]string `json:"rule,omitempty"`
}

// GuardConfig says which paths are real, and which URL spaces are endless.
type GuardConfig struct {
	// Depth is how many segments make an unknown path a suspect. The default is 3.
	Depth int `json:"depth,omitempty"`
	// Routes are patterns of known paths.
	Routes []string `json:"routes,omitempty"`
	// RoutesFile names files of such patterns, one a line.
	RoutesFile []string `json:"routes_file,omitempty"`
	// RoutesPrefix is the path under which the app of RoutesFile is served, such as
	// React Router's basename. It goes before each of its routes.
	RoutesPrefix string `json:"routes_prefix,omitempty"`
	// Sitemap names sitemap files whose URLs are known paths.
	Sitemap []string `json:"sitemap,omitempty"`
	// MaxRepeats is how often a segment, or a run of segments, may follow
	// itself, and how often a parameter may hold a URL with that parameter. The default is 3.
	MaxRepeats int `json:"max_repeats,omitempty"`
	// Status is the status of a refusal: 404 (the default) or 410.
	Status int `json:"status,omitempty"`
	// Facets marks pages that combine too many filters as noindex.
	Facets *Facets `json:"facets,omitempty"`
	// Calendar marks pages outside a window of years as noindex.
	Calendar []Calendar `json:"calendar,omitempty"`
	// SitemapURL holds the paths of sitemaps that the origin serves, whose URLs
	// are known paths.
	SitemapURL []string `json:"sitemap_url,omitempty"`
	// Endless is what a page past Facets, Calendar or MaxRepeats gets: "noindex" (the
	// default) or "refuse".
	Endless string `json:"endless,omitempty"`
}

// Facets limits how many filter parameters an indexed page may have.
type Facets struct {
	// Max is the most filters that an indexed page has.
	Max int `json:"max"`
	// Params names the filters.
	Params []string `json:"params"`
}

// Calendar limits the years that are indexed.
type Calendar struct {
	// Year is a pattern that holds ":year", or the name of a parameter.
	Year string `json:"year"`
	// Back is how many years before this one are indexed.
	Back int `json:"back"`
	// Ahead is how many years after this one are indexed.
	Ahead int `json:"ahead"`
}
