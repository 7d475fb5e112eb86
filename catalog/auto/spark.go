package auto

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/catalog"
)

const prefix = "spark.sql.catalog."

// A Spec is an Iceberg catalog as Spark's settings define it.
type Spec struct {
	Name string

	// Type is Iceberg's name for the kind of catalog, such as hive, hadoop or
	// rest, or else the class in catalog-impl.
	Type string

	Warehouse string

	// URIs are the catalog's servers, and URIKey the setting that gives them.
	URIs   []string
	URIKey string
}

var implementations = map[string]string{
	"org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
	"org.apache.iceberg.hive.HiveCatalog":     "hive",
	"org.apache.iceberg.rest.RESTCatalog":     "rest",
	"org.apache.iceberg.aws.glue.GlueCatalog": "glue",
}

// Specs returns the Iceberg catalogs that Spark's settings define, by name.
func Specs(conf map[string]string) []Spec {
	var specs []Spec
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		name, ok := strings.CutPrefix(key, prefix)
		if !ok || strings.Contains(name, ".") || !strings.HasPrefix(conf[key], "org.apache.iceberg.spark.") {
			continue
		}
		impl := conf[key+".catalog-impl"]
		spec := Spec{
			Name: name, Warehouse: conf[key+".warehouse"],
			Type: cmp.Or(implementations[impl], impl, strings.ToLower(conf[key+".type"]), "hive"),
		}
		uriKeys := []string{key + ".uri"}
		switch spec.Type {
		case "hadoop":
			uriKeys = nil
		case "hive":
			uriKeys = append(uriKeys, key+".hadoop.hive.metastore.uris", "spark.hadoop.hive.metastore.uris", "spark.hive.metastore.uris")
		}
		if i := slices.IndexFunc(uriKeys, func(k string) bool { return conf[k] != "" }); i >= 0 {
			spec.URIKey, spec.URIs = uriKeys[i], []string{conf[uriKeys[i]]}
			if spec.Type == "hive" {
				spec.URIs = strings.FieldsFunc(spec.URIs[0], func(r rune) bool { return r == ',' || r == ' ' })
			}
		}
		specs = append(specs, spec)
	}
	return specs
}

// Locate returns the catalog that a table name in Spark SQL refers to under
// these settings, and the table's name within it.
func Locate(conf map[string]string, table string) (Spec, catalog.Name, error) {
	name, err := catalog.ParseName(table)
	if err != nil {
		return Spec{}, nil, err
	}
	owner := cmp.Or(conf["spark.sql.defaultCatalog"], "spark_catalog")
	if len(name) > 1 && conf[prefix+name[0]] != "" {
		owner, name = name[0], name[1:]
	}
	var defined []string
	for _, spec := range Specs(conf) {
		if spec.Name != owner {
			defined = append(defined, spec.Name)
			continue
		}
		if namespace := conf[prefix+owner+".default-namespace"]; len(name) == 1 && namespace != "" {
			name = append(strings.Split(namespace, "."), name[0])
		} else if len(name) == 1 && owner == "spark_catalog" {
			name = catalog.Name{"default", name[0]}
		}
		return spec, name, nil
	}
	return Spec{}, nil, fmt.Errorf("%s is in none of the job's Iceberg catalogs %q: name it as catalog.database.table", table, defined)
}
