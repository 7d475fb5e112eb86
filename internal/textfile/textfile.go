// Package textfile reads text as people save it.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the cleaned text of a file of at most limit bytes.
func Read(path string, limit int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return Clean(string(data)), nil
}

// Clean obeys and drops a byte order mark, and ends every line with \n.
func Clean(text string) string {
	text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), text)
	return newlines.Replace(text)
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
