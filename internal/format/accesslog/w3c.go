package accesslog

import "strings"

// w3cColumns is what a #Fields line says of the lines after it.
type w3cColumns struct {
	fields []field // up to the last that is read
}

func newW3CColumns(names string) *w3cColumns {
	var fields []field
	used := 0
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, fieldsByName[plainName(name)])
		if fields[len(fields)-1] != ignored {
			used = len(fields)
		}
	}
	return &w3cColumns{fields: fields[:used]}
}

// parseW3C reads columns that are parted by tabs, as CloudFront's are, or else by spaces.
func (p *parser) parseW3C(line string, e *Entry) error {
	p.record = record{}
	separator := byte(' ')
	if strings.IndexByte(line, '\t') >= 0 {
		separator = '\t'
	}
	for _, f := range p.w3c.fields {
		if line == "" && (f == status || f == loosePath || f == query) {
			return errFormat
		}
		var value string
		value, line = cutColumn(line, separator)
		p.record.set(f, value)
	}
	// IIS writes a plus for each space.
	if agent := p.record[userAgent]; separator == ' ' && !strings.Contains(agent, " ") {
		p.record[userAgent] = strings.ReplaceAll(agent, "+", " ")
	}
	return p.finish(e)
}

// cutColumn cuts off a bare value, or a quoted one in which a quote is doubled.
func cutColumn(line string, separator byte) (value, rest string) {
	for strings.HasPrefix(line, " ") {
		line = line[1:]
	}
	if !strings.HasPrefix(line, `"`) {
		if end := strings.IndexByte(line, separator); end >= 0 {
			return line[:end], line[end+1:]
		}
		return line, ""
	}
	value, rest, _ = strings.Cut(line[1:], `"`+string(separator))
	if rest == "" {
		value = strings.TrimSuffix(value, `"`)
	}
	return strings.ReplaceAll(value, `""`, `"`), rest
}
