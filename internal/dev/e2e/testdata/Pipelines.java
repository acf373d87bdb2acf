import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.apache.kafka.streams.state.Stores;

/**
 * Runs Kafka Streams applications for the journey tests. Its argument is a properties file. Each name in "pipelines"
 * is an application, with exactly-once unless the name ends in "plain", which reads NAME-in.
 *
 * <p>Values are "CUSTOMER KIND AMOUNT". Each output logs the truth in a header that kwhere does not look at: the
 * topic, partition and offset of the record that was being processed.
 */
public class Pipelines {
    public static void main(String[] args) throws Exception {
        Properties given = new Properties();
        given.load(new FileReader(args[0]));
        for (String name : given.getProperty("pipelines").split(",")) {
            Properties settings = new Properties();
            settings.putAll(given);
            settings.put("application.id", name);
            settings.put("processing.guarantee", name.endsWith("plain") ? "at_least_once" : "exactly_once_v2");
            settings.put("default.key.serde", Serdes.StringSerde.class);
            settings.put("default.value.serde", Serdes.StringSerde.class);
            settings.put("errors.dead.letter.queue.topic.name", name + "-rejects");
            StreamsBuilder builder = new StreamsBuilder();
            KStream<String, String> in = builder.<String, String>stream(name + "-in").processValues(Truth::new);
            if (name.endsWith("sums")) {
                settings.put("num.stream.threads", "1");
                in.groupByKey().reduce((a, b) -> a + b, Materialized.as(Stores.inMemoryKeyValueStore("joined")))
                        .toStream().to(name + "-out");
            } else {
                route(name, in);
            }
            new KafkaStreams(builder.build(), settings).start();
        }
    }

    /** A filter, a fan-out to two topics and to two records, and a changed key. */
    private static void route(String name, KStream<String, String> in) {
        KStream<String, String> kept = in.filter((key, value) -> {
            if (value.contains("poison")) {
                throw new IllegalStateException("zip is null");
            }
            return !value.contains("skip");
        });
        kept.flatMapValues(value -> value.contains("twice") ? List.of("seen", "seen again") : List.of("seen")).to(name + "-audit");
        kept.selectKey((key, value) -> value.split(" ")[0])
                .mapValues(value -> value.split(" ")[2])
                .repartition(Repartitioned.as("customers"))
                .processValues(Truth::new)
                .mapValues(amount -> "charged " + amount)
                .to(name + "-out");
    }

    private static class Truth extends ContextualFixedKeyProcessor<String, String, String> {
        @Override
        public void process(FixedKeyRecord<String, String> record) {
            RecordMetadata at = context().recordMetadata().get();
            String place = at.topic() + "-" + at.partition() + " @ " + at.offset();
            Headers headers = new RecordHeaders().add("truth", place.getBytes(StandardCharsets.UTF_8));
            context().forward(record.withHeaders(headers));
        }
    }
}
