package lastmod

import "testing"

func TestRead(t *testing.T) {
	t.Parallel()
	const none = "0001-01-01"
	for want, texts := range map[[2]string][]string{
		{"2024-03-04", "2024-03-04"}: {
			"2024-03-04", "2024/3/4", "20240304", "4.3.2024", "04.03.24", "4 March 2024", "Mar 4th, 2024", "04-MAR-24", "Monday, March 4, 2024",
			"2024-03-04 23:30", "2024-03-04T23:30:00", "4 Mar 2024 11:30 PM CET",
		},
		{"2024-03-04T23:30:00Z", "2024-03-04T23:30:00Z"}:           {"2024-03-04T23:30Z", "Mon, 04 Mar 2024 23:30:00 GMT", "2024-03-04 11:30 pm UTC"},
		{"2024-03-04T09:30:00+02:00", "2024-03-04T09:30:00+02:00"}: {"2024-03-04T09:30:00.5+02:00", "2024-03-04 9:30:00 +0200", "2024-03-04 09:30:00+02"},
		{"2024-04-03", "2024-03-04"}:                               {"03/04/2024", "3-4-24"},
		{"2024-03-31", none}:                                       {"31/03/2024"},
		{none, "2024-03-31"}:                                       {"3/31/2024 10:00"},
		{none, none}:                                               {"", "2024", "yesterday", "2024-02-30", "12345678", "1.5"},
	} {
		for _, text := range texts {
			if r := Read(text); [2]string{r.DayFirst.String(), r.MonthFirst.String()} != want {
				t.Errorf("%q: got %v, want %v", text, r, want)
			}
		}
	}
}

func TestReadCell(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"45355": "2024-03-04", "45355.98": "2024-03-04", "45355,5": "2024-03-04", "20240304": "2024-03-04", "4.3.2024": "2024-03-04",
		"1709595000": "2024-03-04T23:30:00Z", "2024": "0001-01-01", "12": "0001-01-01", "NaN": "0001-01-01",
	} {
		if got := ReadCell(text).DayFirst.String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestParseW3C(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"2024": true, "2024-03": true, "2024-03-04": true, "2024-03-04T10:00+01:00": true, "2024-03-04T10:00:00.25Z": true,
		"2024-03-04T10:00:00": false, "2024-03-04 10:00:00Z": false, "2024-3-4": false, "2024-13-01": false, "2024-03-04T10:00:00+0100": false,
	} {
		if _, ok := ParseW3C(text); ok != want {
			t.Errorf("%q: got %v", text, ok)
		}
	}
}

// FuzzShortcuts checks the quick reading of W3C dates against the slow one.
func FuzzShortcuts(f *testing.F) {
	for _, text := range []string{"2024-02-29", "2023-02-29", "2024-03-31T14:05:00.5+02:00", "2024-03-31T14:05:00,5Z", "2024-03-31T4:05:00Z", "2024-03-31T14:05Z"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseW3C(text)
		want, wantOK := parseAnyW3C(text)
		if ok != wantOK || ok && got.String() != want.String() {
			t.Errorf("%q: got %v, %v; want %v, %v", text, got, ok, want, wantOK)
		}
	})
}
