package moved

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// regexSigns matches what a regular expression, or a pattern of Vercel or
// Next.js, has and an address does not. Plain brackets are no such sign, since
// /wiki/Mercury_(planet) has them too.
var regexSigns = regexp.MustCompile(strings.Join([]string{
	`^[~^]`,
	`\$$`,
	`\\[dwsS./?-]`,
	`[.\])][*+]\??\)`,
	`\][*+{]`,
	`/\.\+`,
	`\(\?`,
	`/\{\w+\}`,
	`\([^()]*\|[^()]*\)`,
	`/:[A-Za-z]\w*(?:[+*{]|\([^)]|\?(?:/|$))`,
}, "|"))

var groupReference = regexp.MustCompile(`\$\{?([1-9])\}?`)

// isRegex reports whether a line's source is written as a regular expression.
func isRegex(line Line) bool {
	if !strings.ContainsAny(line.Source, `~^$\([+*{?`) {
		return false
	}
	// "/files/.* /missing 404" is a fair way to hide dot files.
	takesAnything := strings.HasSuffix(line.Source, "/.*") && line.Status < 400
	usesGroup := strings.ContainsAny(line.Source, "(*") && groupReference.MatchString(line.Target)
	usesStar := strings.HasSuffix(line.Source, "*") && strings.HasSuffix(line.Target, "/*")
	return takesAnything || usesGroup || usesStar || regexSigns.MatchString(line.Source)
}

// RegexReason says why a line whose source is a regular expression is left out,
// and how to write it here.
func RegexReason(line Line) Unsupported {
	const reason = "its source is a regular expression or another tool's pattern"
	if source, target, ok := translateRegex(line.Source, line.Target); ok {
		return Unsupported(fmt.Sprintf("%s: the nearest line here is %.200s %.200s", reason, source, target))
	}
	return reason + ": write :name for one segment and * for the rest, as in /blog/:year/* /posts/:splat"
}

var (
	regexAnchors = regexp.MustCompile(`^(?:~\*?)?\^?|(?:/\?)?\$$`)
	// regexVariable matches a named parameter with its group and modifier, a group, ".*" or "*".
	regexVariable = regexp.MustCompile(`:([A-Za-z]\w*)(\([^()]*\))?([+*?]?)|\([^()]*\)|\.\+|\.?\*`)
	takesSlashes  = regexp.MustCompile(`^\(?(?:\?P?<\w+>)?(?:\.\+|\.?\*)`)
	regexEscapes  = strings.NewReplacer(`\.`, ".", `\/`, "/", `\-`, "-", `\?`, "?")
)

// translateRegex writes the groups of a simple regular expression as
// placeholders and a splat. It reports false if the result would be no good line.
func translateRegex(source, target string) (newSource, newTarget string, ok bool) {
	var renames []string
	groups := 0
	source = regexVariable.ReplaceAllStringFunc(regexAnchors.ReplaceAllString(source, ""), func(text string) string {
		parts := regexVariable.FindStringSubmatch(text)
		name, group, modifier := parts[1], parts[2], parts[3]
		references := []string{":" + name + modifier, ":" + name}
		if name == "" {
			groups++
			number := strconv.Itoa(groups)
			name, group, references = "part"+number, text, []string{"$" + number, "${" + number + "}"}
		}
		inSource, inTarget := ":"+name, ":"+name
		if modifier == "+" || modifier == "*" || takesSlashes.MatchString(group) {
			inSource, inTarget, references = "*", ":splat", append(references, "*")
		}
		for _, reference := range references {
			renames = append(renames, reference, inTarget)
		}
		return inSource
	})
	line := Line{Source: regexEscapes.Replace(source), Target: strings.NewReplacer(renames...).Replace(target)}
	if !IsAddress(line.Source) {
		line.Source = "/" + line.Source
	}
	if strings.ContainsAny(line.Source, `\()[]{}|+^$`) || strings.Contains(line.Target, "$") || isRegex(line) {
		return "", "", false
	}
	_, err := parseLine(line)
	return line.Source, line.Target, err == nil
}
