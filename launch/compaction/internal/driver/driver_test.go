package driver

import (
	"flag"
	"testing"

	"github.com/slipway/slipway/internal/rig/sparktest"
)

var update = flag.Bool("update", false, "compile Compact.class anew")

func TestTheClassFileIsThatOfTheSource(t *testing.T) { sparktest.CheckClassFile(t, "Compact", *update) }
