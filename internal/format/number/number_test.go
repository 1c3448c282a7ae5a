package number

import (
	"fmt"
	"math"
	"testing"
)

// readings gives each text's value with a decimal point and with a decimal comma.
var readings = map[string]string{
	"35": "35 35", "３５": "35 35", "1,050": "1050 1.05", "1.050": "1.05 1050", "0.050": "0.05 0.05", "1050,5": "1050.5 1050.5",
	"1,050.5": "1050.5 1050.5", "1.050,5": "1050.5 1050.5", "1.050.000": "1.05e+06 1.05e+06", "1,05,000": "105000 105000",
	"1 050": "1050 1050", "1\u202f050,25": "1050.25 1050.25", "1'050.25": "1050.25 1050.25", "1.05E+03": "1050 1050",
	"-$5.20": "-5.2 -5.2", "5,20\u00a0€": "5.2 5.2", "(12)": "-12 -12", "−3": "-3 -3", "2,9 %": "2.9 2.9",
	"": "none", "n/a": "none", "1.2K": "none", "31.03.2024": "none", "1,2,3": "none", "NaN": "none", "12 34": "none",
}

func TestRead(t *testing.T) {
	t.Parallel()
	for text, want := range readings {
		f, got := Read(text), "none"
		if f.Marks != 0 {
			got = fmt.Sprint(f.Value(Point), f.Value(Comma))
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// FuzzRead checks that every value can be added up and written as JSON.
func FuzzRead(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		figure := Read(text)
		if sum := figure.Value(Point) + figure.Value(Comma); math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("%q is %+v", text, figure)
		}
	})
}
