package eventlog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// An operator is a node of a query's physical plan, with what its metrics came to.
type operator struct {
	name, description string
	partitionFilters  string
	children          []*operator

	rows, bytes, files, skipped metric
}

func (q *query) operator(c *cursor) *operator {
	op := &operator{}
	for key := range c.fields {
		switch string(key) {
		case "nodeName":
			op.name = strings.TrimSpace(c.text())
		case "simpleString":
			op.description = c.text()
		case "metadata":
			op.partitionFilters = c.textAt("PartitionFilters")
		case "children":
			c.each(func() { op.children = append(op.children, q.operator(c)) })
		case "metrics":
			c.each(func() { q.metric(c, op) })
		}
	}
	return op
}

func (q *query) metric(c *cursor, op *operator) {
	var (
		name []byte
		m    metric
	)
	for key := range c.fields {
		switch string(key) {
		case "name":
			name = bytes.TrimSuffix(c.bytes(), []byte(" total (min, med, max)")) // of Spark 2
		case "accumulatorId":
			m = q.metrics[c.int()]
		}
	}
	switch string(name) {
	case "number of output rows":
		op.rows = m
	case "data size":
		op.bytes = m
	case "number of files", "number of files read", "number of result data files":
		op.files = m
	case "number of skipped data files", "number of skipped data manifests", "skipped data manifests":
		op.skipped.value += m.value
	}
}

// passes holds the operators that hand on the rows of their one child.
var passes = regexp.MustCompile(`^(WholeStageCodegen|InputAdapter|ColumnarToRow|Project|Sort$|AQEShuffleRead|CustomShuffleReader|ShuffleQueryStage)`)

var (
	joinType = regexp.MustCompile(`\], (Inner|Cross|LeftOuter|RightOuter|FullOuter|LeftSemi|LeftAnti|ExistenceJoin)\b`)

	// A join adds this filter by itself, and it rules out hardly anything.
	onlyNotNull = regexp.MustCompile(`^\[?(isnotnull\([^)]*\)(, )?)*\]?$`)

	scannedTable = regexp.MustCompile(`^(?:File|Batch)?Scan ([^\[]*)`)
)

// collect adds the joins and scans below an operator to a run. filter is the one that gets its rows.
func (op *operator) collect(run *Run, query int64, filter *operator) {
	switch {
	case strings.HasPrefix(op.name, "SortMergeJoin") || strings.HasPrefix(op.name, "ShuffledHashJoin"):
		if kind := joinType.FindStringSubmatch(op.description); kind != nil && len(op.children) == 2 && op.rows != (metric{}) {
			run.Joins = append(run.Joins, Join{query, op.rows.stage, strings.Clone(kind[1]), op.children[0].shuffled(), op.children[1].shuffled()})
		}
	case op.files.value > 0 && scannedTable.MatchString(op.name+" "):
		scan := Scan{
			Query: query, Files: op.files.value, Rows: op.rows.value, Kept: cmp.Or(filter, op).rows.value,
			Pruned: op.skipped.value > 0 || !onlyNotNull.MatchString(op.partitionFilters),
		}
		if m := scannedTable.FindStringSubmatch(op.description); m != nil {
			scan.Table = strings.Clone(strings.TrimSpace(m[1]))
		}
		if !slices.Contains(run.Scans[max(len(run.Scans)-64, 0):], scan) { // a reused exchange shows its scan again
			run.Scans = append(run.Scans, scan)
		}
	}
	if op.name == "Filter" {
		filter = op
	} else if !passes.MatchString(op.name) {
		filter = nil
	}
	for _, child := range op.children {
		child.collect(run, query, filter)
	}
}

// shuffled returns the size of the shuffle that an operator reads.
func (op *operator) shuffled() int64 {
	if op.name == "Exchange" || op.name == "ReusedExchange" {
		return max(op.bytes.value, 0)
	}
	if len(op.children) == 1 && passes.MatchString(op.name) {
		return op.children[0].shuffled()
	}
	return 0
}
