package redirectssuggest

import (
	"cmp"
	"math"
	"slices"
)

// vocabulary numbers the terms of the new site, and knows which pages have each.
// A term is a word or a run of letters.
type vocabulary struct {
	numbers map[string]int32
	pagesOf [][]int32 // by the term's number
	pages   int
}

// add records the terms of the next page.
func (v *vocabulary) add(terms []string) {
	if v.numbers == nil {
		v.numbers = map[string]int32{}
	}
	page := int32(v.pages)
	v.pages++
	for _, term := range terms {
		number, known := v.numbers[term]
		if !known {
			number = int32(len(v.pagesOf))
			v.numbers[term], v.pagesOf = number, append(v.pagesOf, nil)
		}
		if pages := v.pagesOf[number]; len(pages) == 0 || pages[len(pages)-1] != page {
			v.pagesOf[number] = append(pages, page)
		}
	}
}

// rarity is the weight of a term that so many pages have: its inverse document frequency.
func (v *vocabulary) rarity(pages int) float32 {
	return float32(math.Log(1 + float64(v.pages)/float64(1+pages)))
}

// vector holds terms by their number, weighted by rarity and scaled to length 1.
type vector []component

type component struct {
	term   int32
	weight float32
}

// vector weighs terms. One that the new site lacks matches nothing, but counts towards the length.
func (v *vocabulary) vector(terms []string) vector {
	terms = slices.Compact(slices.Sorted(slices.Values(terms)))
	result := make(vector, 0, len(terms))
	var squares float32
	for _, term := range terms {
		weight := v.rarity(1)
		if number, known := v.numbers[term]; known {
			weight = v.rarity(len(v.pagesOf[number]))
			result = append(result, component{number, weight})
		}
		squares += weight * weight
	}
	for i := range result {
		result[i].weight /= float32(math.Sqrt(float64(squares)))
	}
	slices.SortFunc(result, func(a, b component) int { return cmp.Compare(a.term, b.term) })
	return result
}

// cosine is 1 for vectors of the same terms, and 0 for ones that share none.
func cosine(a, b vector) float32 {
	var sum float32
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].term < b[0].term:
			a = a[1:]
		case a[0].term > b[0].term:
			b = b[1:]
		default:
			sum += a[0].weight * b[0].weight
			a, b = a[1:], b[1:]
		}
	}
	return sum
}
