// Package hadoopconf reads Hadoop's site files, such as core-site.xml.
package hadoopconf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/textfile"
)

const maxFile = 16 << 20

// Read returns the properties of those named files that are in the folders. A later
// folder wins. An empty folder name is passed over.
func Read(dirs []string, files ...string) (map[string]string, error) {
	conf := map[string]string{}
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		if _, err := os.Stat(dir); err != nil {
			return nil, err
		}
		for _, name := range files {
			if err := readFile(filepath.Join(dir, name), conf); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	expanded := make(map[string]string, len(conf))
	for key, value := range conf {
		expanded[key] = expand(value, conf)
	}
	return expanded, nil
}

func readFile(path string, conf map[string]string) error {
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return err
	}
	var site struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&site); err != nil && !errors.Is(err, io.EOF) { // whose text could quote a password
		line, _ := decoder.InputPos()
		return fmt.Errorf("%s:%d: not valid XML", path, line)
	}
	for _, p := range site.Properties {
		conf[strings.TrimSpace(p.Name)] = strings.TrimSpace(p.Value)
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{([^}$\s]+)\}`)

// expand replaces ${KEY} and ${env.NAME}, to Hadoop's own depth. Like Hadoop it
// leaves a variable that it does not know.
func expand(value string, conf map[string]string) string {
	for range 20 {
		m := variable.FindStringSubmatch(value)
		if m == nil {
			break
		}
		replacement, ok := conf[m[1]]
		if name, isEnv := strings.CutPrefix(m[1], "env."); isEnv {
			replacement, ok = os.LookupEnv(name)
		}
		if !ok || len(replacement) > 64<<10 {
			break
		}
		value = strings.Replace(value, m[0], replacement, 1)
	}
	return value
}
