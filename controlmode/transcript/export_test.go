package transcript

// Rows returns the active screen row by row, as capture-pane does without -J.
func (t *Transcript) Rows() []string {
	var rows []string
	for _, r := range t.screen.rows {
		rows = append(rows, string(settle(appendRows(nil, []*row{r}))))
	}
	return rows
}
