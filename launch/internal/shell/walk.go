package shell

import (
	"fmt"
	"maps"
	"reflect"

	"mvdan.cc/sh/v3/syntax"
)

// A walker follows a script.
type walker struct {
	script Script
	wanted func(string) bool
	state
	functions map[string]*syntax.Stmt
	locals    []map[string]variable // for each function call, the values that it hides

	file         string
	pos          Pos
	steps, depth int
	exited       bool
	returned     bool
	err          error

	unknowns []Unknown
	touched  []rune // the marks that the word being expanded has read
	found    []Command
	others   []Word
	wrapper  Word // a command that has the wanted program among its arguments
}

// state is what a subshell gets a copy of.
type state struct {
	vars      map[string]variable
	args      []string
	exportAll bool

	// blind stands for every variable not set since, once the script has run
	// code that cannot be read.
	blind string
}

func (s state) clone() state {
	s.vars = maps.Clone(s.vars)
	return s
}

// A status is how a command would end.
type status int

const (
	undecided status = iota
	succeeds
	fails
)

func statusOf(ok bool) status {
	if ok {
		return succeeds
	}
	return fails
}

func (s status) not() status {
	if s == undecided {
		return s
	}
	return statusOf(s == fails)
}

const (
	maxSteps = 1_000_000
	maxDepth = 200
)

// spend counts work, and reports whether the walk goes on.
func (w *walker) spend(steps int) bool {
	if w.steps += steps; w.err == nil && (w.steps > maxSteps || w.depth > maxDepth) {
		w.err = fmt.Errorf("%s: the script takes more than %d steps, or nests more than %d deep", w.pos, maxSteps, maxDepth)
	}
	return w.err == nil && !w.exited && !w.returned
}

func (w *walker) at(node syntax.Node) Pos { return Pos{w.file, int(node.Pos().Line())} }

func (w *walker) stmts(list []*syntax.Stmt) status {
	s := succeeds
	for _, stmt := range list {
		s = w.stmt(stmt)
	}
	return s
}

func (w *walker) stmt(stmt *syntax.Stmt) (s status) {
	if !w.spend(1) {
		return undecided
	}
	w.pos = w.at(stmt)
	w.depth++
	defer func() { w.depth-- }()
	if stmt.Background {
		return w.subshell(func() status { return w.command(stmt.Cmd) })
	}
	if s = w.command(stmt.Cmd); stmt.Negated {
		return s.not()
	}
	return s
}

func (w *walker) command(cmd syntax.Command) status {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return w.call(cmd)
	case *syntax.DeclClause:
		return w.declare(cmd)
	case *syntax.TestClause:
		return w.doubleTest(cmd.X)
	case *syntax.Block:
		return w.stmts(cmd.Stmts)
	case *syntax.Subshell:
		return w.subshell(func() status { return w.stmts(cmd.Stmts) })
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return w.stmt(cmd.Stmt)
		}
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			w.functions[cmd.Name.Value] = cmd.Body
		}
	case *syntax.BinaryCmd:
		return w.binary(cmd)
	case *syntax.IfClause:
		return w.ifClause(cmd)
	case *syntax.CaseClause:
		w.caseClause(cmd)
	case *syntax.WhileClause:
		w.loop(func() { w.stmts(cmd.Cond); w.stmts(cmd.Do) })
	case *syntax.ForClause:
		w.loop(func() {
			if over, ok := cmd.Loop.(*syntax.WordIter); ok {
				w.forget(over.Name.Value, "it is set by a loop")
			} else {
				w.forgetNamesIn(cmd.Loop)
			}
			w.stmts(cmd.Do)
		})
	case *syntax.ArithmCmd, *syntax.LetClause:
		w.forgetNamesIn(cmd)
	}
	return undecided
}

func (w *walker) binary(cmd *syntax.BinaryCmd) status {
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		w.subshell(func() status { return w.stmt(cmd.X) })
		return w.subshell(func() status { return w.stmt(cmd.Y) })
	}
	switch first := w.stmt(cmd.X); first {
	case undecided:
		w.perhaps(func() { w.stmt(cmd.Y) })
		return undecided
	case statusOf(cmd.Op == syntax.AndStmt):
		return w.stmt(cmd.Y)
	default:
		return first
	}
}

func (w *walker) ifClause(c *syntax.IfClause) status {
	if c == nil {
		return succeeds
	}
	switch w.stmts(c.Cond) { // an else has no condition, and so succeeds
	case succeeds:
		return w.stmts(c.Then)
	case fails:
		return w.ifClause(c.Else)
	}
	w.perhaps(func() { w.stmts(c.Then) }, func() { w.ifClause(c.Else) })
	return undecided
}

func (w *walker) caseClause(c *syntax.CaseClause) {
	subject := w.literal(c.Word)
	var branches []func()
	for _, item := range c.Items {
		matched := fails
		for _, pattern := range item.Patterns {
			if m := w.match(subject, pattern); m != fails && matched != succeeds {
				matched = m
			}
		}
		if matched == succeeds && branches == nil && item.Op == syntax.Break {
			w.stmts(item.Stmts)
			return
		}
		if matched != fails || branches != nil {
			branches = append(branches, func() { w.stmts(item.Stmts) })
		}
	}
	w.perhaps(branches...)
}

func (w *walker) subshell(run func() status) status {
	outer := w.state
	w.spend(len(outer.vars) / 8)
	w.state = outer.clone()
	s := run()
	if w.exited {
		s = undecided
	}
	w.state, w.exited, w.returned = outer, false, false
	return s
}

// perhaps follows branches of which any or none may run. What one of them
// changes is unknown afterwards, unless it also ends the script.
func (w *walker) perhaps(branches ...func()) {
	before, at := w.state, w.pos
	var ends []state
	for _, branch := range branches {
		if !w.spend(len(before.vars) / 8) {
			return
		}
		w.state = before.clone()
		if branch(); !w.exited {
			ends = append(ends, w.state)
		}
		w.exited, w.returned = false, false
	}
	w.state, w.pos = before, at
	const reason = "it is set under a condition or in a loop"
	for _, end := range ends {
		for name, v := range end.vars {
			if old, ok := before.vars[name]; !ok || !v.same(old) {
				w.vars[name] = v
				w.forget(name, reason)
			}
		}
		if !reflect.DeepEqual(end.args, before.args) {
			w.args = []string{w.unknown("$@", reason)}
		}
		if end.blind != "" {
			w.blind = end.blind
		}
	}
}

// loop follows a body twice, since its second round sees what the first has set.
func (w *walker) loop(body func()) {
	found := len(w.found)
	w.perhaps(body)
	if len(w.found) > found {
		w.found = w.found[:found]
		w.perhaps(body)
	}
}
