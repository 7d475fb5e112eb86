// Package kerberos says how to log in to a Hive Metastore or to HDFS.
//
// No cgo and no kinit are needed. Traffic to the KDC does not go through an
// adapter's Dial.
package kerberos

// Config is a login: from a keytab if it has one, and else from a ticket cache.
// The files are read again whenever the ticket nears its end, so they may be
// replaced while the program runs.
type Config struct {
	// Service is the server's principal, such as hive/_HOST@EXAMPLE.COM, where _HOST
	// stands for the host that is dialled. The default is hive/_HOST for a metastore
	// and nn/_HOST for HDFS.
	Service string

	// Keytab is the path of one, and Principal the name in it to log in as. The
	// default Principal is the keytab's first.
	Keytab, Principal string

	// Cache is the path of a ticket cache, which must be a file. The default is
	// $KRB5CCNAME, or else /tmp/krb5cc_UID.
	Cache string

	// Conf is the path of krb5.conf. The default is $KRB5_CONFIG, or else /etc/krb5.conf.
	Conf string
}
