package match

import "strings"

// SplitSources splits the arguments of listed_form into the names of files and
// the paths that the origin serves. The argument after the word "url" is such a
// path, and so is each next one that starts with a slash.
func SplitSources(arguments []string) (files, paths []string) {
	inPaths := false
	for i, argument := range arguments {
		followsURL := i > 0 && arguments[i-1] == "url"
		inPaths = followsURL || inPaths && strings.HasPrefix(argument, "/")
		switch {
		case inPaths:
			paths = append(paths, argument)
		case argument != "url":
			files = append(files, argument)
		}
	}
	return files, paths
}
