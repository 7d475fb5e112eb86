package terminal

import (
	"errors"
	"flag"
	"fmt"
	"io"
)

// Parse parses a program's flags. For --help it prints the usage and the flags, and
// returns [flag.ErrHelp]. Any other error is the caller's to print.
func Parse(flags *flag.FlagSet, args []string, usage string, stdout io.Writer) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		flags.SetOutput(stdout)
		flags.PrintDefaults()
	} else if err != nil {
		err = fmt.Errorf("%w; see --help", err)
	}
	return err
}
