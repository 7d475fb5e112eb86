// Package laketest has real Spark write Iceberg, Delta and Hudi tables, and
// reports what the engine itself says of each, as the oracle for Slipway's
// readers.
//
// The tables of a format are written once and kept in the tool cache, where all
// test packages share them. A test must not change them: it copies a table that
// it wants to damage. The files scripts/*_tables.py say what each table shows.
package laketest
