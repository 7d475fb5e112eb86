// Package terminal is what the example programs share of reading flags and printing.
package terminal

import "regexp"

var control = regexp.MustCompile(`[^\PC\n]`)

// Printable keeps the text of a file or a table from steering the terminal.
func Printable(text string) string { return control.ReplaceAllString(text, "\uFFFD") }
