package catalog_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/slipway/slipway/catalog"
)

func ExampleParseName() {
	name, err := catalog.ParseName("sales.`eu.west`.orders")
	fmt.Printf("%q %v\n", []string(name), err)
	// Output: ["sales" "eu.west" "orders"] <nil>
}

func FuzzParseName(f *testing.F) {
	for _, seed := range []string{"a.b", "`a``.b`.c", "a..b", "`a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := catalog.ParseName(text)
		if err != nil || len(text) > 1000 {
			return
		}
		if again, err := catalog.ParseName(name.String()); err != nil || !slices.Equal(again, name) {
			t.Errorf("%q gives %q, which prints as %s, which gives %q, %v", text, []string(name), name, []string(again), err)
		}
	})
}
