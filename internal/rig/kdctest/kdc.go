// Package kdctest runs a real MIT Kerberos KDC.
package kdctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/tools"
)

const realm = "SLIPWAY.TEST"

// clientConf keeps to what MIT, Java and gokrb5 all read. A preference limit of
// 1 means TCP.
const clientConf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
  default_tkt_enctypes = aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96
  default_tgs_enctypes = aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96
  permitted_enctypes = aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96

[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]d
  }

[domain_realm]
  localhost = %[1]s
`

const serverConf = `[kdcdefaults]
  kdc_listen = 127.0.0.1:%[2]d
  kdc_tcp_listen = 127.0.0.1:%[2]d

[realms]
  %[1]s = {
    database_name = %[3]s/principal
    key_stash_file = %[3]s/stash
    supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
    default_principal_flags = +preauth
    max_life = 24h
    max_renewable_life = 7d
  }

[logging]
  kdc = STDERR
`

// Config chooses a KDC.
type Config struct {
	// Skew puts the KDC's clock ahead, or behind if negative, in whole seconds.
	// Kerberos tolerates 5 minutes. Kinit works whatever the skew, since MIT's
	// client adopts the KDC's time.
	Skew time.Duration
}

// A KDC is a running server with one realm.
type KDC struct {
	Realm string
	Conf  string // the path of a krb5.conf for its clients

	profile string // the path of kdc.conf
	process *proc.Process
}

// New starts a KDC with a true clock. It stops with the test.
func New(tb testing.TB) *KDC {
	tb.Helper()
	return Start(tb, Config{})
}

// Start starts a KDC that stops with the test.
func Start(tb testing.TB, cfg Config) *KDC {
	tb.Helper()
	tools.Need(tb, tools.Kerberos)
	port, err := proc.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	dir := tb.TempDir()
	k := &KDC{Realm: realm, Conf: filepath.Join(dir, "krb5.conf"), profile: filepath.Join(dir, "kdc.conf")}
	profile := fmt.Sprintf(serverConf, realm, port, dir)
	// An unpacked KDC would look for its database module where it is not.
	if modules, _ := filepath.Glob(filepath.Join(tools.Kerberos.Dir(), "root/usr/lib/*/krb5/plugins/kdb")); modules != nil {
		profile += fmt.Sprintf("\n[dbmodules]\n  db_module_dir = %s\n", modules[0])
	}
	for path, content := range map[string]string{k.Conf: fmt.Sprintf(clientConf, realm, port), k.profile: profile} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	k.run(tb, "kdb5_util", "create", "-s", "-P", "master")
	k.process = proc.Serve(tb, k.command("krb5kdc", "-n", "-T", fmt.Sprintf("%d", cfg.Skew/time.Second)), port)
	return k
}

// Kill ends the server as kill -9 does, and waits for it. Keytab and Klist
// still work afterwards.
func (k *KDC) Kill() { k.process.Kill() }

func (k *KDC) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(tools.Kerberos.Dir(), program), args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Conf, "KRB5_KDC_PROFILE="+k.profile, "LC_ALL=C")
	return cmd
}

// run runs a program to its end, and returns its output.
func (k *KDC) run(tb testing.TB, program string, args ...string) string {
	tb.Helper()
	p, err := proc.Start(k.command(program, args...))
	if err != nil {
		tb.Fatal(err)
	}
	defer p.Kill()
	if err := p.Wait(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	return p.Output()
}
