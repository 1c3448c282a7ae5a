package redirectssuggest

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxWords bounds the words that are taken from one segment or title.
const maxWords = 40

// splitWords returns the words and numbers of a text, in lower case and without
// accents. It splits "getPage2" and "get-page-2" alike, and keeps the signs of "C++" and "C#".
func splitWords(text string) []string {
	var words []string
	var word []rune
	previous := ' '
	for _, c := range norm.NFD.String(text) + " " {
		if isAccent(c) {
			continue
		}
		isSign := (c == '+' || c == '#') && len(word) > 0
		inWord := unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c) || isSign
		startsWord := !isSign && (unicode.IsUpper(c) && unicode.IsLower(previous) || unicode.IsDigit(c) != unicode.IsDigit(previous))
		if len(word) > 0 && (!inWord || startsWord) {
			words, word = append(words, string(word)), word[:0]
		}
		if len(words) == maxWords {
			break
		}
		if inWord {
			word = append(word, unicode.ToLower(c))
		}
		previous = c
	}
	return slices.Clone(words) // without spare room, since it is kept
}

// isAccent takes the marks of Latin letters, which slugs often drop. Those of other scripts are kept.
func isAccent(c rune) bool { return '\u0300' <= c && c <= '\u036f' }

func isNumber(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }

// joinWords writes words without separators, so that "quick-start" and "quickstart"
// are one. Two numbers stay apart, so that "1.12" and "11.2" are not.
func joinWords(words []string) string {
	var joined strings.Builder
	for i, word := range words {
		if i > 0 && isNumber(word) && isNumber(words[i-1]) {
			joined.WriteByte('.')
		}
		joined.WriteString(word)
	}
	return joined.String()
}

var endings = strings.Fields("ations ation ments ment ings ing ies ion ed es s e y")

// stem removes a common English ending, so that "install", "installing" and
// "installation" are one word. Other languages rely on shared runs of letters.
func stem(word string) string {
	const shortestStem = 4
	for _, ending := range endings {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= shortestStem {
			return rest
		}
	}
	return word
}

func stems(words []string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = stem(word)
	}
	return all
}

var smallWords = strings.Fields("a an and the of")

// keyWords returns the stems of a name's words, without those that systems leave out of slugs.
func keyWords(words []string) []string {
	return stems(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(smallWords, word) }))
}

// trigrams returns each run of three letters in a name, with a mark for its start and its end.
func trigrams(name string) []string {
	const longest = 120
	letters := []rune("^" + name + "$")
	letters = letters[:min(len(letters), longest)]
	var runs []string
	for i := 0; i+3 <= len(letters); i++ {
		runs = append(runs, string(letters[i:i+3]))
	}
	return runs
}

// numbersDiffer reports whether each of two names has a number that the other
// lacks. However alike they look, "release-1-2" is not "release-1-3".
func numbersDiffer(a, b []string) bool {
	hasOwn := func(these, those []string) bool {
		return slices.ContainsFunc(these, func(word string) bool { return isNumber(word) && !slices.Contains(those, word) })
	}
	return hasOwn(a, b) && hasOwn(b, a)
}
