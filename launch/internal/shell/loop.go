package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxRounds = 1000

func (w *walker) whileClause(c *syntax.WhileClause) {
	w.loop(c.Do, func(int) status {
		if c.Until {
			return w.tested(c.Cond...).not()
		}
		return w.tested(c.Cond...)
	})
}

func (w *walker) forClause(c *syntax.ForClause) {
	over, ok := c.Loop.(*syntax.WordIter)
	var items []string
	if ok && over.InPos.IsValid() {
		items = texts(w.words(over.Items))
	} else if ok {
		items = w.args
	}
	w.loop(c.Do, func(round int) status {
		switch {
		case !ok:
			w.forgetNamesIn(c.Loop)
		case round < 0 || c.Select || !known(strings.Join(items, "")):
			w.forget(over.Name.Value, "it is set by a loop")
		case round < len(items):
			w.set(over.Name.Value, text(items[round]))
			return succeeds
		default:
			return fails
		}
		return undecided
	})
}

// loop follows a loop round by round if it can, as it can one that reads the
// script's arguments. next prepares a round and says whether it runs. Its round
// is -1 when that is not known.
func (w *walker) loop(body []*syntax.Stmt, next func(round int) status) {
	before, found, at := w.state, len(w.found), w.pos
	outer := w.unsure
	defer func() { w.unsure = outer }()

	w.state, w.unsure = before.clone(), false
	for round := 0; round < maxRounds && !w.unsure && len(w.found) == found && w.spend(1); round++ {
		s := next(round)
		if s == undecided {
			break
		}
		if s == succeeds {
			w.stmts(body)
		}
		jump := w.jump
		if w.jump = ""; (s == fails || jump == "break" || !w.spend(0)) && !w.unsure && len(w.found) == found {
			return
		}
	}
	if w.err != nil {
		return
	}

	// Otherwise any round may run. The second sees what the first has set.
	w.state, w.exited, w.returned = before, false, false
	for pass := 0; pass == 0 || pass == 1 && len(w.found) > found; pass++ {
		w.found, w.pos = w.found[:found], at
		w.perhaps(func() { next(-1); w.stmts(body) })
	}
}

// getopts follows the builtin for options that stand one to a word.
func (w *walker) getopts(args []string) status {
	index := 1
	if v := w.vars["OPTIND"]; v.Set {
		index, _ = strconv.Atoi(v.Str)
	}
	if len(args) != 2 || index < 1 || !known(strings.Join(w.args, "")) {
		return undecided
	}
	rest, result := w.args[min(index-1, len(w.args)):], succeeds
	switch {
	case len(rest) == 0 || len(rest[0]) < 2 || rest[0][0] != '-':
		result = fails
	case rest[0] == "--":
		index, result = index+1, fails
	default:
		letter, value := rest[0][1:2], rest[0][2:]
		takesValue := strings.Contains(args[0], letter+":")
		if takesValue && value == "" && len(rest) > 1 {
			value, index = rest[1], index+1
		} else if !strings.Contains(args[0], letter) || takesValue != (value != "") {
			return undecided
		}
		index++
		w.set(args[1], text(letter))
		w.set("OPTARG", text(value))
	}
	w.set("OPTIND", text(strconv.Itoa(index)))
	return result
}
