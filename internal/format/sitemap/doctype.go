package sitemap

import "bytes"

// declaration is [scanner.tag] for a DOCTYPE, whose square brackets may hold further declarations and comments.
func (s *scanner) declaration() ([]byte, error) {
	inSubset := false
	for i := 1; ; i++ {
		if i == len(s.unread) {
			if err := s.readMore(); err != nil {
				return nil, err
			}
		}
		closing := "" // of a part in which brackets mean nothing
		switch c := s.unread[i]; {
		case c == '"' || c == '\'':
			closing = string(c)
		case bytes.HasSuffix(s.unread[:i+1], []byte("<!--")):
			closing = "-->"
		case c == '[' || c == ']':
			inSubset = c == '['
		case c == '>' && !inSubset:
			whole, err := s.take(i + 1)
			if err != nil {
				return nil, err
			}
			return whole[1:i], nil
		}
		if closing != "" {
			end, err := s.find(i+1, closing)
			if err != nil {
				return nil, err
			}
			i = end + len(closing) - 1
		}
	}
}
