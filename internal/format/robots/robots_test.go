package robots

import "testing"

func TestBlocks(t *testing.T) {
	t.Parallel()
	const all = "User-agent: *\n"
	for _, c := range []struct {
		what, file, target string
		line               int
	}{
		{"a prefix", all + "Disallow: /a", "/ab?c", 2},
		{"paths keep their case", all + "Disallow: /A", "/a", 0},
		{"an empty rule", all + "Disallow:", "/a", 0},
		{"the longest match", all + "Allow: /a\nDisallow: /a/b\nAllow: /", "/a/b/c", 3},
		{"a tie", all + "Disallow: /a\nAllow: /a", "/a", 0},
		{"wildcards", all + "Disallow: /*/b*.gif$", "/a/b/x.gif.gif", 2},
		{"an anchor", all + "Disallow: /*.gif$", "/x.gif?y", 0},
		{"unreserved escapes", all + "Disallow: /%62az", "/b%61z", 2},
		{"UTF-8", all + "Disallow: /ツ", "/%e3%83%84", 2},
		{"reserved escapes", all + "Disallow: /a/b", "/a%2Fb", 0},
		{"an escaped asterisk", all + "Disallow: /a%2A", "/ab", 0},
		{"robots.txt itself", all + "Disallow: /", "/robots.txt", 0},
		{"a rule before any group", "Disallow: /\n" + all, "/a", 0},
		{"the agent's own group", all + "Disallow: /\nUser-agent: FOOBOT/1.0\nDisallow: /b", "/a", 0},
		{"another agent's name starts alike", "User-agent: foo\nDisallow: /", "/a", 0},
		{"groups merge", "User-agent: foobot\nDisallow: /b\n" + all + "Allow: /\nUser-agent: foobot\nDisallow: /a", "/a", 6},
		{"other lines end no group", "\ufeffuser-agent: foobot\r\rSitemap: /s\ruser-agent: x # y\rDISALLOW : /a # z", "/a", 5},
	} {
		if got := Parse([]byte(c.file)).Blocks("foobot", c.target); got != c.line {
			t.Errorf("%s: blocked by line %d, want %d", c.what, got, c.line)
		}
	}
}

func TestAgentIn(t *testing.T) {
	t.Parallel()
	f := Parse([]byte("User-agent: Googlebot\nDisallow: /\nUser-agent: Mozilla/4.0 (compatible; BadBot)\nDisallow: /"))
	for header, want := range map[string]string{"Mozilla/5.0 (compatible; Googlebot/2.1)": "googlebot", "Googlebot-Image/1.0": "*", "": "*"} {
		if got := f.AgentIn(header); got != want {
			t.Errorf("%q: got %s", header, got)
		}
	}
}
