//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// uses gives for each package what a program that uses it refers to, since the linker drops the rest.
var uses = [][2]string{
	{"", ""},
	{"dnsguard", "p.New, (*p.Guard).Transport, (*p.Guard).Connector"},
	{"catalog", "p.NewCache, p.NewFailover"},
	{"catalog/iceberg", "p.Load, (*p.Table).Health"},
	{"catalog/auto", "p.Load"},
	{"launch", "p.ParseScript, p.New, (*p.Launcher).Start"},
	{"launch/auto", "p.Config"},
	{"launch/compaction", "p.New, (*p.Compactor).Plan, (*p.Compactor).Run"},
	{"advisor", "p.Advise, p.Diagnose, p.Recommend"},
	{"advisor/eventlog", "p.Read"},
	{"sink", "p.Open[struct{ A int }], (*p.Sink[struct{ A int }]).Write"},
	{"sink/arrowrows", "p.Open, (*p.Sink).Write"},
}

func benchSize(ctx context.Context) error {
	return withRig(ctx, func(tb testing.TB) error {
		dir := tb.TempDir()
		source, overlay, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "program")
		replaced, _ := json.Marshal(map[string]any{"Replace": map[string]string{"sized/main.go": source}})
		for _, use := range uses {
			name, imported := "empty", ""
			if use[0] != "" {
				name, imported = strings.ReplaceAll(use[0], "/", "_"), fmt.Sprintf(`import p "github.com/slipway/slipway/%s"`, use[0])
			}
			for path, content := range map[string][]byte{overlay: replaced, source: fmt.Appendf(nil, "package main\nimport \"fmt\"\n%s\nfunc main() { fmt.Println(%s) }", imported, use[1])} {
				if err := os.WriteFile(path, content, 0o600); err != nil {
					return err
				}
			}
			cmd := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-ldflags=-s -w", "-o", program, "./sized")
			cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
			if err := cmd.Run(); err != nil {
				return err
			}
			info, err := os.Stat(program)
			if err != nil {
				return err
			}
			figure("size_"+name+"_mb", float64(info.Size())/1e6)
		}
		return nil
	})
}
