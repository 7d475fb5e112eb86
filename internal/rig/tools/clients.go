package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/rig/proc"
)

func pip(ctx context.Context, dir string, args ...string) error {
	return run(ctx, dir, nil, "python3",
		slices.Concat([]string{"-m", "pip", "install", "--quiet", "--no-compile", "--target", dir}, args)...)
}

// ivy fetches one Maven artifact into lake/ with the Ivy that Spark ships for
// --packages, which spares users an installation of Maven.
func ivy(ctx context.Context, dir, group, artifact, version string) error {
	cache := filepath.Join(dir, "ivy")
	defer os.RemoveAll(cache)
	return run(ctx, dir, nil, "java", "-cp", filepath.Join(dir, "pyspark", "jars", "*"), "org.apache.ivy.Main",
		"-warn", "-cache", cache, "-dependency", group, artifact, version, "-notransitive", "-confs", "master",
		"-retrieve", filepath.Join(dir, "lake", "[artifact]-[revision].[ext]"))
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
