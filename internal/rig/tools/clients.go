package tools

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/rig/proc"
)

func pip(ctx context.Context, dir string, args ...string) error {
	return run(ctx, dir, nil, "python3",
		slices.Concat([]string{"-m", "pip", "install", "--quiet", "--no-compile", "--target", dir}, args)...)
}

// ivy fetches Maven artifacts, each given as group:artifact:version, into dir
// without their dependencies. The suffix +classifier adds that jar to the main
// one. It uses the Ivy that a Spark home ships for --packages, which spares
// users an installation of Maven.
func ivy(ctx context.Context, sparkHome, dir string, artifacts ...string) error {
	cache := filepath.Join(dir, "ivy")
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(cache)

	var module bytes.Buffer
	module.WriteString(`<ivy-module version="2.0" xmlns:m="urn:maven"><info organisation="slipway" module="rig"/><dependencies>`)
	for _, artifact := range artifacts {
		artifact, classifier, _ := strings.Cut(artifact, "+")
		part := strings.Split(artifact, ":")
		fmt.Fprintf(&module, `<dependency org=%q name=%q rev=%q conf="default->master" transitive="false">`, part[0], part[1], part[2])
		if classifier != "" {
			fmt.Fprintf(&module, `<artifact name=%[1]q/><artifact name=%[1]q m:classifier=%[2]q/>`, part[1], classifier)
		}
		module.WriteString("</dependency>")
	}
	module.WriteString("</dependencies></ivy-module>")
	if err := os.WriteFile(filepath.Join(cache, "ivy.xml"), module.Bytes(), 0o644); err != nil {
		return err
	}
	return run(ctx, cache, nil, "java", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(sparkHome, "jars", "*"),
		"org.apache.ivy.Main", "-warn", "-cache", cache, "-ivy", "ivy.xml",
		"-retrieve", filepath.Join(dir, "[artifact]-[revision](-[classifier]).[ext]"))
}

// run runs a program to its end. Its output appears only in an error.
func run(ctx context.Context, dir string, env []string, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	p, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer p.Kill()
	return p.Wait(ctx)
}

func onPath(programs []string) error {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on the PATH; the README lists the toolchains", name)
		}
	}
	return nil
}
