package edge

import (
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// The origins of the property test have one resource, which may answer under each of these paths.
const (
	bare       = "/docs/caf%C3%A9"
	slashed    = bare + "/"
	indexed    = bare + "/index.html"
	capital    = "/docs/Caf%C3%A9"
	doubled    = "/docs//caf%C3%A9"
	lowerHex   = "/docs/caf%c3%a9"
	decomposed = "/docs/cafe%CC%81/"
	scripted   = "/index.php" + slashed
	alias      = "/category/cafe/"
	// elsewhere is another page, to which the resource may have moved.
	elsewhere = "/team/"
)

var spellings = []string{bare, slashed, indexed, capital, capital + "/", doubled, lowerHex, decomposed, scripted, bare + ",", alias}

// The files that a drawn policy may name.
var policyFiles = map[string]string{"listed.txt": slashed + "\n" + elsewhere, "_redirects": alias + " " + elsewhere + "\n" + capital + " " + elsewhere}

// The lives are short so that some visits come after them. The clock is simulated.
const (
	verdictLife  = 20 * time.Second
	redirectLife = 30 * time.Second
)

// answer is what one path gets: nothing, a page's name, "denied", or a path to redirect to.
type answer string

const denied answer = "denied"

func (a answer) redirects() bool { return strings.HasPrefix(string(a), "/") }

// release says what each spelling answers.
type release map[string]answer

// end returns what a path answers after its redirects.
func (r release) end(path string) answer {
	if r[path].redirects() && r[path] != elsewhere {
		return r.end(string(r[path]))
	}
	return r[path]
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func oneIn(random *rand.Rand, n int) bool { return random.IntN(n) == 0 }

// drawRelease gives each spelling one of the pages, or nothing, or a redirect to a spelling that has one.
func drawRelease(random *rand.Rand, answers ...answer) release {
	home := pick(random, bare, slashed, slashed, indexed, capital+"/")
	r := release{home: answers[0]}
	for _, path := range spellings {
		if path != home {
			r[path] = pick(random, answers[0], pick(random, answers...), "", answer(home))
		}
	}
	return r
}

// model describes an origin. It never changes.
type model struct {
	// Missing is what a name that does not exist gets. With ErrorRoutes, those give it.
	Missing     string
	ErrorRoutes bool
	// Audience says who gets Special in place of Public: nobody, "members" behind a
	// wall, "members who vary", "phones", or everybody "but probes", which get a challenge.
	Audience        string
	Public, Special release
	// Later replaces Public half-way, if it is set.
	Later release
	// ItemAt is a spelling that gives another page for ?id=3.
	ItemAt string
	// ReferralAt is a spelling whose visit sets a cookie of its own.
	ReferralAt string
	// Link is a one-time link, and Links says how its spellings answer.
	Link  string
	Links release
	// Tag is the path that the resource's pages name as canonical.
	Tag string
	// Sessions is "", "set" for a cookie on every response, or "rotated" for one that is good for one request.
	Sessions             string
	Nonce, ETags, Gzip   bool
	Latency, FlushPause  time.Duration
	ProbeFault           int // the status that some probes get
	InsistsOnHost        string
	BrowsersKeepRedirect bool
}

func drawModel(random *rand.Rand) *model {
	m := &model{
		Missing:       pick(random, "404", "404", "404", "410", "403", "home", "login", "shell", "form"),
		ErrorRoutes:   oneIn(random, 6),
		Audience:      pick(random, "", "", "", "members", "members who vary", "phones", "but probes"),
		Public:        drawRelease(random, "guide", "guide", "other", denied),
		Sessions:      pick(random, "", "", "set", "rotated"),
		Nonce:         oneIn(random, 4),
		ETags:         oneIn(random, 3),
		Gzip:          oneIn(random, 3),
		Latency:       pick(random, 0, 0, 0, 0, 0, 0, 600*time.Millisecond, 3*time.Second),
		FlushPause:    pick(random, 0, 0, 0, 0, 0, time.Millisecond, time.Millisecond, time.Second),
		ProbeFault:    pick(random, 0, 0, 0, 0, 0, 0, 0, 500, 429),
		InsistsOnHost: pick(random, "", "", "", "", "", "www."),
	}
	switch m.Audience {
	case "members", "but probes":
		m.Special, m.Public = m.Public, release{}
	case "members who vary", "phones":
		m.Special = drawRelease(random, pick[answer](random, "guide", "special"))
	default:
		m.drawOneOddity(random)
		// An origin that changes its mind must not let browsers keep its redirects, or it loops by itself.
		m.BrowsersKeepRedirect = m.Later == nil && oneIn(random, 2)
	}
	m.drawLink(random)
	return m
}

func (m *model) drawOneOddity(random *rand.Rand) {
	path := pick(random, spellings...)
	switch random.IntN(9) {
	case 0:
		m.Public, m.Later = drawRelease(random, "guide"), drawRelease(random, "guide")
	case 1:
		m.Public, m.Later = release{bare: "guide", slashed: "guide", indexed: "guide"}, release{pick(random, bare, slashed, indexed): "guide"}
	case 2:
		m.ItemAt = pick(random, path, bare)
	case 3:
		m.ReferralAt = path
	case 4:
		m.Public = release{slashed: elsewhere, indexed: pick[answer](random, "", slashed), bare: pick[answer](random, "", slashed)}
	case 5:
		m.Tag = pick(random, slashed, slashed, bare, lowerHex)
	}
}

func (m *model) drawLink(random *rand.Rand) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	alphabet := pick(random, lower+upper+digits+"-_", lower+upper+"-_", digits+"abcdef", upper+"234567", lower, digits)
	token := make([]byte, 6+random.IntN(38))
	for i := range token {
		token[i] = alphabet[random.IntN(len(alphabet))]
	}
	m.Link = "/t/" + string(token)
	m.Links = pick(random,
		release{m.Link: "welcome"}, release{m.Link: "welcome", m.Link + "/": "welcome"},
		release{m.Link: answer(m.Link + "/"), m.Link + "/": "welcome"}, release{m.Link + "/": answer(m.Link), m.Link: "welcome"})
}

// isPrompt reports whether every verdict comes while its client waits.
func (m *model) isPrompt() bool {
	return m.Latency == 0 && m.ProbeFault == 0 && m.FlushPause < time.Second
}

func (m *model) varies() bool { return m.Audience == "phones" || m.Audience == "members who vary" }

// releaseFor returns what a client is served, before or after the deployment.
func (m *model) releaseFor(agent, member string, deployed bool) release {
	isSpecial := m.Audience == "but probes" || m.Audience == "phones" && agent == "Phone" || strings.HasPrefix(m.Audience, "members") && member != ""
	switch {
	case isSpecial:
		return m.Special
	case deployed && m.Later != nil:
		return m.Later
	}
	return m.Public
}

// edgeSetup describes what stands before the origin.
type edgeSetup struct {
	Config rules.Config
	Nodes  int
	// BehindProxy has a trusted proxy end TLS, and Unsound puts a handler before ours that forbids a second pass.
	BehindProxy, Unsound bool
}

func drawSetup(random *rand.Rand, dir, host string) edgeSetup {
	sometimes := func(n int) rules.Switch {
		if oneIn(random, n) {
			return rules.On
		}
		return 0
	}
	c := rules.Config{Mode: pick(random, "redirect", "redirect", "redirect", "rewrite", "shadow"), CacheTTL: rules.Duration(verdictLife)}
	c.Verify, c.TrailingSlash = rules.On, pick(random, "add", "add", "remove", "")
	c.LowercasePath, c.StripIndex.State, c.SortParams = sometimes(2), sometimes(2), sometimes(2)
	c.UnicodeNFC, c.StripScript.State, c.RepairLinks, c.FollowCanonical, c.DropEmpty.State = sometimes(3), sometimes(3), sometimes(3), sometimes(3), sometimes(3)
	switch random.IntN(6) {
	case 0:
		c.WWW = "remove"
	case 1:
		c.Host, c.LinkHeader = host, oneIn(random, 2)
	}
	if oneIn(random, 4) && c.Mode != "rewrite" {
		c.Scheme = "https"
	}
	if oneIn(random, 3) {
		c.IgnoreParams.Names, c.DropDefaults.Names = []string{"utm_*"}, []string{"page=1"}
	}
	if oneIn(random, 6) {
		c.ListedForm.Names = []string{filepath.Join(dir, "listed.txt")}
	}
	if oneIn(random, 6) {
		c.Redirects.Names = []string{filepath.Join(dir, "_redirects")}
	}
	if oneIn(random, 4) {
		c.Guard = &rules.GuardConfig{Depth: pick(random, 1, 2), Routes: pick(random, []string{"/login"}, []string{"/login", "/docs/:name"})}
	}
	if oneIn(random, 5) {
		block := rules.PathBlock{Patterns: []string{"/docs/*"}, Rule: pick(random, nil, map[string]string{"merge_slashes": "off"}, map[string]string{"hex_case": "off"})}
		block.TrailingSlash = pick(random, "add", "remove", "off")
		c.Path = []rules.PathBlock{block}
	}
	if oneIn(random, 8) {
		c.CacheControl = "private, max-age=30"
	}
	return edgeSetup{Config: c, Nodes: pick(random, 1, 1, 2), BehindProxy: oneIn(random, 4), Unsound: oneIn(random, 6)}
}

// visitor is a kind of client. Member is the name that the origin knows it by, if any.
type visitor struct {
	Name, Agent, Member string
	// Credential is the header that names the member. A member without one has a cookie.
	Credential string
	isBrowser  bool
}

var visitors = []visitor{
	{Name: "crawler", Agent: "Googlebot"},
	{Name: "stranger", Agent: "Browser", isBrowser: true},
	{Name: "phone", Agent: "Phone", isBrowser: true},
	{Name: "alice", Agent: "Browser", Member: "alice", isBrowser: true},
	{Name: "bob", Agent: "Script", Member: "bob", Credential: "Authorization"},
	{Name: "carol", Agent: "Script", Member: "carol", Credential: "X-Api-Key"},
}

// errand is what one visitor asks for.
type errand struct {
	Who                       visitor
	Method                    string
	Scheme, Host, Path, Query string
	// Partial is "", or the header of a range or a condition.
	Partial string
}

func (e errand) address() string { return e.Scheme + "://" + e.Host + e.Path + e.Query }

func drawErrand(random *rand.Rand, who visitor, host, favourite, link string) errand {
	return errand{
		Who: who, Method: pick(random, http.MethodGet, http.MethodGet, http.MethodGet, http.MethodGet, http.MethodHead),
		Scheme: pick(random, "https", "https", "http"), Host: pick(random, "", "", "", "www.") + host,
		Path:    pick(random, favourite, favourite, favourite, pick(random, spellings...), slashed, "/"+favourite, link, link+"/", pick(random, "/", "/login", "/no/such/page")),
		Query:   pick(random, "", "", "", "", "", "?id=3", "?b=2&a=1", "?utm_source=mail", "?page=1&q="),
		Partial: pick(random, "", "", "", "", "", "", "Range", "If-None-Match"),
	}
}
