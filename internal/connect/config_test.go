package connect

import (
	"strings"
	"testing"
)

func TestASecretUnderAPlainNameIsMaskedToItsEnd(t *testing.T) {
	for _, value := range []string{
		"jdbc:mysql://db/x?password1=s3cr3t", "jdbc:postgresql://db/x?user=a&password=a;s3cr3t", "jdbc:db2://db:5/x:password=a s3cr3t;",
		"jdbc:sqlserver://db;password={a}}s3cr3t;x};a=1", "jdbc:oracle:oci:etl/s3cr3t@tns", `jdbc:oracle:thin:etl/"a s3cr3t"@tns`,
		"jdbc:bigquery://x;OAuthPvtKey=s3cr3t;", "jdbc:snowflake://x/?private_key_base64=s3cr3t", "etl:s3cr3t@tcp(db:3306)/x",
		`host=db password='a\'s3cr3t' dbname=x`, "host=db password=a;s3cr3t dbname=x", "mongodb://etl@example.com:s3cr3t@db/",
		"redis://s3cr3t@db:6379", "https://example.com/x?code=s3cr3t", "https://example.com/x?a=1&key=s3cr3t",
		"https://example.com/x?subscription-key=s3cr3t", "https://example.com/x?u=db%3Fpassword%3Ds3cr3t",
		"https://hooks.slack.com/services/T0/B0/s3cr3t", "https://example.com/api/webhooks/1/s3cr3t",
		`PlainLoginModule required user_etl="s3cr3t";`, "<password>s3cr3t</password>", "curl -u etl:s3cr3t x", "load --db-password s3cr3t",
		"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.s3cr3t", "column.mask.hash.SHA-256.with.salt.s3cr3t",
	} {
		if got := maskSetting("options", value, false); strings.Contains(got, "s3cr3t") {
			t.Errorf("a setting shows %s", got)
		}
		if got := maskText("cannot use "+value+" now", nil); strings.Contains(got, "s3cr3t") {
			t.Errorf("a trace shows %s", got)
		}
	}
}

func TestShortNamesOfSecrets(t *testing.T) {
	const names = "database.pw db.pswd dbPass dbPwd http.cookie auth.jwt github.pat mask.salt kerberos.keytab.base64"
	for name := range strings.FieldsSeq(names) {
		if !isSecretName(name) {
			t.Errorf("%s is shown", name)
		}
	}
}

func TestOrdinarySettingsAreShown(t *testing.T) {
	for name, value := range map[string]string{
		"header.converter": "StringConverter", "topics.regex": "shop\\..*", "pk.mode": "record_key", "kerberos.keytab": "/etc/a.keytab",
		"connection.url": "jdbc:postgresql://db:5432/x?user=etl&ssl=true", "query": "select a from b where code=1",
		"transforms.key.type": "org.apache.kafka.connect.transforms.ExtractField$Key", "path.format": "'year'=YYYY/'month'=MM",
		"http.api.url": "https://example.com/a?zipcode=1", "consumer.override.bootstrap.servers": "a:9092,b:9092",
	} {
		if got := maskSetting(name, value, false); got != value || maskText(name, nil) != name {
			t.Errorf("%s shows %s", name, got)
		}
	}
}
