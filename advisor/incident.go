package advisor

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slipway/slipway/launch"
)

// A weight is how surely something in a log has ended the run.
type weight int

const (
	pasted weight = iota - 1 // text that is no log
	noted                    // a warning, which good runs have too
	grave                    // an error
	fatal                    // what the JVM, Python or Spark prints as it gives up
)

// An incident is a record of a log with the lines that follow it, or a stack trace.
type incident struct {
	weight weight
	lines  []logLine // without frames

	// frames has the packages that its stack passes through, each after "at ".
	frames string
}

type logLine struct {
	text string
	pos  launch.Position
}

// A transcript is what matters of some logs. Its size is bounded, however long they are.
type transcript struct {
	incidents []*incident
	succeeded bool // the cluster or the scheduler has said so
	hasText   bool

	// excerpt is all of a short log that has no records, as someone pastes it into a ticket.
	excerpt *incident

	// last is what a log ends with, and repeats how often in a row it has said that.
	last    *incident
	repeats int
}

const (
	maxIncidents = 300 // of each weight: the first 50, and the latest
	maxLines     = 80  // of an incident: the first 20, and the latest
	maxLineBytes = 8 << 10
)

// errorClass is how spark-sql begins an error. An application's own tags look alike, but for these words.
const errorClass = `\[[A-Z]+_[A-Z_.]+\] .*SQLSTATE|\[(?:[A-Z_.]+_(?:NOT_FOUND|EXISTS|ERROR|MISMATCH|OVERFLOW|INPUT)|` +
	`(?:UNRESOLVED|UNSUPPORTED|INVALID|CANNOT|AMBIGUOUS|MISSING|WRONG|INCOMPATIBLE|DIVIDE|MALFORMED|UNABLE|NOT)_)[A-Z_.]*\] `

var (
	// Schedulers, kubectl and terminals put these before or into a line.
	wrapping = regexp.MustCompile(`^\[[^\]]*\] \{[^}]*\} [A-Z]+ - |^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m`)

	// record matches log4j's usual layouts, and Python's logging.
	record = regexp.MustCompile(`^(?:\[?\d[\d/:.,T+Z -]{7,30}\]?(?: ?[|-])? *(?:\[[^\]]*\] +)?)?\[?(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|SEVERE|CRITICAL)\b`)

	givingUp = regexp.MustCompile(`^(?:Exception in thread "(?:main|Driver)"|Traceback \(most recent call last\)|Error: |Error occurred during initialization|Error in query:|` +
		errorClass + `|\S*python[\d.]*: can't open file|Not allowed to specify max heap|Invalid maximum heap size|# There is insufficient memory|# java\.lang\.OutOfMemoryError|` +
		`# A fatal error has been detected|kinit: |\s*termination reason: (?:OOMKilled|Error)|\S+: line \d+: +\d+ Killed|Killed$)`)
	givingUpRecord = regexp.MustCompile(`User class threw exception|User application exited with status|Final app status: FAILED|Application diagnostics message|` +
		`Error initializing SparkContext|SparkSQLDriver: Failed in|YARN application has exited unexpectedly|Application has been killed\. Reason|Job aborted due to stage failure|Diagnostics message: `)

	// Spark and its libraries log these as errors, and go on.
	harmless = regexp.MustCompile(`RetryingHMSHandler|TransportResponseHandler|TransportRequestHandler|TransportClient|RpcEnv already stopped|Could not find CoarseGrainedScheduler|` +
		`RECEIVED SIGNAL|ShutdownHookManager|Exception while deleting|AsyncEventQueue|CodeGenerator|ContextCleaner|StatusLogger|hadoop binary path|Driver commanded a shutdown|` +
		`Executor self-exiting|BlockFetcher|BlockTransferor|Lost executor|Utils: Uncaught exception in thread`)

	notALog = regexp.MustCompile(`^(?:\x1f.\x08|\(./.|BZh\d1AY|PK\x03\x04|LZ4Block|\{"Event":)`)

	exception = regexp.MustCompile(`(?:^|[\s:}])(?:[a-z][\w$]*\.)+[A-Z][\w$]*(?:Exception|Error|Throwable)[\w$]*(?::|$)|^Caused by: |^[A-Z]\w*(?:Error|Exception)(?::|$)`)
)

func (t *transcript) read(name string, log io.Reader) error {
	var (
		in       = bufio.NewReaderSize(transform.NewReader(log, unicode.BOMOverride(transform.Nop)), maxLineBytes)
		s        = scanner{transcript: t, first: len(t.incidents)}
		overlong bool
	)
	for pos := (launch.Position{File: name}); ; {
		line, more, err := in.ReadLine()
		if !overlong && err == nil {
			if pos.Line++; pos.Line == 1 && notALog.Match(line) {
				return errors.New("this is compressed, or an event log, and not the text that a job prints")
			}
			// A progress bar draws over itself, and so does not end its line. A ticket's page has no-break spaces.
			for text := range strings.SplitSeq(strings.ReplaceAll(string(line), "\u00a0", " "), "\r") {
				s.scan(logLine{text, pos})
			}
		}
		if overlong = more; err == io.EOF {
			if s.close(); !s.records && pos.Line <= maxLines && s.head != nil {
				t.excerpt = &incident{weight: pasted, lines: s.head}
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A scanner cuts one log into incidents.
type scanner struct {
	*transcript
	first   int // of its incidents that no progress has followed
	current *incident
	keep    bool // the current one
	chained bool // a traceback that follows belongs to it
	records bool // the log has any
	head    []logLine
}

func (s *scanner) scan(l logLine) {
	if strings.HasPrefix(l.text, "[") || strings.Contains(l.text, "\x1b") || strings.Contains(l.text[:min(len(l.text), 32)], "Z ") {
		l.text = wrapping.ReplaceAllString(l.text, "")
	}
	trimmed := strings.TrimSpace(l.text)
	if frame, ok := strings.CutPrefix(trimmed, "at "); ok && strings.Contains(frame, "(") {
		s.frame(frame)
		return
	}
	if trimmed == "" || strings.HasPrefix(trimmed, "[Stage ") || strings.HasPrefix(trimmed, "... ") {
		return
	}
	if s.hasText = true; !s.records && len(s.head) < maxLines {
		s.head = append(s.head, logLine{strings.ToValidUTF8(trimmed, "?"), l.pos})
	}
	if strings.HasPrefix(trimmed, `{"ts"`) && s.structured(l) {
		return
	}
	level := record.FindStringSubmatch(l.text[:min(len(l.text), 120)])
	switch {
	case level != nil:
		s.record(level[1], l)
	case strings.HasPrefix(l.text, "Exception ignored ") || strings.HasPrefix(l.text, "Exception in thread Thread-"): // and Python goes on
		s.begin(noted, true, l)
	case givingUp.MatchString(l.text) && !s.chained && (s.current == nil || s.current.weight < fatal || strings.HasPrefix(l.text, "Exception in")):
		s.begin(fatal, true, l)
	case s.current != nil && s.keep:
		s.add(l)
	case exception.MatchString(l.text):
		s.begin(map[bool]weight{true: noted, false: fatal}[s.records], true, l) // without a record, someone has pasted the part that matters
	case strings.HasPrefix(trimmed, "diagnostics: ") && trimmed != "diagnostics: N/A":
		s.begin(noted, true, l)
	default:
		s.last = nil
	}
	s.succeeded = s.succeeded || trimmed == "final status: SUCCEEDED" || strings.HasPrefix(trimmed, "Marking task as SUCCESS")
	s.chained = strings.HasPrefix(trimmed, "During handling of the above") || strings.HasPrefix(trimmed, "The above exception was") ||
		strings.HasPrefix(trimmed, "Exception ignored ") || strings.HasPrefix(trimmed, "Exception in thread Thread-") || level != nil && level[1] == "WARNING" // as only Python spells it
}

func (s *scanner) record(level string, l logLine) {
	has := func(text string) bool { return strings.Contains(l.text, text) }
	switch s.records = true; {
	case level == "INFO" && (has(" finished: ") && has("DAGScheduler") || has("Executor: Finished task")):
		s.begin(noted, false, l)
		// What the run has got past did not end it. Other tasks may still finish after a job has failed.
		for _, past := range s.incidents[s.first:] {
			if past.weight < fatal || has("DAGScheduler") {
				past.weight = noted
			}
		}
		if has("DAGScheduler") {
			s.first = len(s.incidents)
		}
	case level == "ERROR" && has("times; aborting job"): // the JVM may halt before it can say more
		s.begin(noted, false, l)
		for _, past := range slices.Backward(s.incidents) {
			if strings.Contains(past.lines[0].text, "Lost task") {
				past.weight = fatal
				break
			}
		}
	case level == "INFO" && has("Final app status: SUCCEEDED"):
		s.succeeded = true
	case has("Step failed with exitCode"), (level != "INFO" || has("FAILED")) && !strings.HasPrefix(level, "WARN") && givingUpRecord.MatchString(l.text):
		s.begin(fatal, true, l)
	case (level == "ERROR" || level == "FATAL" || level == "SEVERE" || level == "CRITICAL") && !harmless.MatchString(l.text):
		s.begin(grave, true, l)
	default:
		s.begin(noted, level != "DEBUG" && level != "TRACE" && (level != "INFO" || has("Retrying connect") || has("Activated") || has("xit status")), l)
	}
}

// structured reads a record of Spark 4's layout in JSON, and reports whether it was one.
func (s *scanner) structured(l logLine) bool {
	var r struct {
		Level, Msg, Logger string
		Exception          struct{ Class, Msg string }
	}
	parses := func(text string) bool { return json.Unmarshal([]byte(text), &r) == nil }
	if !parses(l.text) && !slices.ContainsFunc(completions(l.text), parses) || r.Level == "" {
		return false
	}
	text := r.Level + " " + r.Logger + ": " + r.Msg
	if r.Exception.Class != "" {
		text += "\n" + r.Exception.Class + ": " + r.Exception.Msg
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !strings.HasPrefix(strings.TrimSpace(line), "{") {
			s.scan(logLine{line, l.pos})
		}
	}
	return true
}

// completions returns the ways to end a long record that has been cut: within its stack trace, or within one of its messages.
func completions(record string) []string {
	head, _, _ := strings.Cut(record, `,"stacktrace":`)
	words := record[:strings.LastIndexByte(record, ' ')+1]
	return []string{head + "}}", words + `"}`, words + `"}}`}
}

func (s *scanner) begin(w weight, keep bool, l logLine) {
	s.close()
	s.current, s.keep = &incident{weight: w}, keep
	if !keep {
		s.last = nil
		return
	}
	if s.add(l); s.last != nil && message(s.last.lines[0].text) == message(l.text) {
		s.repeats++
	} else {
		s.repeats = 1
	}
	s.last = s.current
}

// message returns a record without its digits, and so without its time.
func message(line string) string {
	return strings.Map(func(r rune) rune { return map[bool]rune{true: -1, false: r}['0' <= r && r <= '9'] }, line)
}

func (s *scanner) add(l logLine) {
	if len(s.current.lines) == maxLines {
		s.current.lines = slices.Delete(s.current.lines, 20, 21)
	}
	l.text = strings.ToValidUTF8(strings.TrimSpace(l.text), "?")
	s.current.lines = append(s.current.lines, l)
}

func (s *scanner) frame(frame string) {
	if s.current == nil || !s.keep || len(s.current.frames) > 8<<10 {
		return
	}
	parts := strings.SplitAfterN(frame[strings.LastIndexByte(frame[:strings.IndexByte(frame, '(')], '/')+1:], ".", 6)
	if pkg := "at " + strings.Join(parts[:len(parts)-1], "") + "\n"; !strings.Contains(s.current.frames, pkg) {
		s.current.frames += pkg
	}
}

func (s *scanner) close() {
	if s.current != nil && s.keep {
		s.incidents = append(s.incidents, s.current)
	}
	if s.current = nil; len(s.incidents) > 6*maxIncidents {
		s.thin()
	}
}

// thin drops incidents from the middle.
func (s *scanner) thin() {
	var total, seen [fatal + 1]int
	for _, i := range s.incidents {
		total[i.weight]++
	}
	kept, first := s.incidents[:0], 0
	for at, i := range s.incidents {
		if seen[i.weight]++; seen[i.weight] <= 50 || total[i.weight]-seen[i.weight] < maxIncidents-50 {
			if kept = append(kept, i); at < s.first {
				first++
			}
		}
	}
	s.incidents, s.first = kept, first
}

func (i *incident) text() string {
	var out strings.Builder
	for _, l := range i.lines {
		out.WriteString(l.text + "\n")
	}
	return out.String() + i.frames
}

// innermost returns the last line that names an exception, which is the deepest cause.
func (i *incident) innermost() (logLine, bool) {
	for _, l := range slices.Backward(i.lines) {
		if exception.MatchString(l.text) && !strings.HasPrefix(l.text, "Suppressed: ") {
			return l, true
		}
	}
	return i.lines[0], false
}
