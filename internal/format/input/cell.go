package input

// CellAt returns a row's cell in a column, or "" if the row is too short or the column is negative.
func CellAt(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}
