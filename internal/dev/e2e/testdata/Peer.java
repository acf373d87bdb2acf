import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own Java client, as a second opinion for the tests.
 *
 * <p>Usage: {@code Peer read|produce|member TOPIC[,TOPIC] [SETTING=VALUE]...}. Input and output are JSON lines,
 * with bytes in base64.
 */
public class Peer {
    static final Duration POLL = Duration.ofMillis(100);
    static final PrintStream out = new PrintStream(
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), false, StandardCharsets.UTF_8);
    static volatile boolean leaving;

    public static void main(String[] args) {
        Properties settings = new Properties();
        settings.put("enable.metrics.push", "false");
        for (String setting : Arrays.copyOfRange(args, 2, args.length)) {
            String[] pair = setting.split("=", 2);
            settings.put(pair[0], pair[1]);
        }
        int status = 0;
        try {
            switch (args[0]) {
                case "read": read(args[1], settings); break;
                case "produce": produce(args[1], settings); break;
                case "member": member(List.of(args[1].split(",")), settings); break;
                default: throw new IllegalArgumentException("no such action: " + args[0]);
            }
        } catch (Exception e) {
            e.printStackTrace();
            status = 1;
        }
        out.flush();
        // Closing a producer would abort a transaction that is meant to stay open.
        Runtime.getRuntime().halt(status);
    }

    static KafkaConsumer<byte[], byte[]> consumer(Properties settings) {
        settings.putIfAbsent("auto.offset.reset", "earliest");
        settings.putIfAbsent("enable.auto.commit", "false");
        settings.putIfAbsent("allow.auto.create.topics", "false");
        settings.putIfAbsent("fetch.max.wait.ms", "200");
        return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    static void read(String topic, Properties settings) {
        KafkaConsumer<byte[], byte[]> consumer = consumer(settings);
        List<TopicPartition> partitions = new ArrayList<>();
        consumer.partitionsFor(topic).forEach(p -> partitions.add(new TopicPartition(topic, p.partition())));
        if (partitions.isEmpty()) {
            throw new IllegalArgumentException("no such topic: " + topic);
        }
        consumer.assign(partitions);
        consumer.seekToBeginning(partitions);
        Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
            consumer.poll(POLL).forEach(records::add);
        }
        records.sort(Comparator.comparingInt(ConsumerRecord::partition)); // stable, so offsets keep their order
        for (ConsumerRecord<byte[], byte[]> r : records) {
            print(r.partition(), r.offset(), r.timestamp(), r.key(), r.value(), r.headers());
        }
    }

    static void produce(String topic, Properties settings) throws Exception {
        Object transaction = settings.remove("peer.transaction");
        boolean explicitPartitions = settings.remove("peer.partitioner") == null;
        List<ProducerRecord<byte[], byte[]>> records = parse(topic, explicitPartitions);
        settings.putIfAbsent("linger.ms", "1000");
        // With more, a retry of a partition's first batch can be overtaken by the second.
        settings.putIfAbsent("max.in.flight.requests.per.connection", "1");
        if (transaction != null) {
            settings.putIfAbsent("transactional.id", "peer-" + UUID.randomUUID());
            settings.putIfAbsent("transaction.timeout.ms", "900000");
        }
        Producer<byte[], byte[]> producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        if (transaction != null) {
            producer.initTransactions();
            producer.beginTransaction();
        }
        List<Future<RecordMetadata>> results = new ArrayList<>();
        records.forEach(r -> results.add(producer.send(r)));
        producer.flush();
        for (int i = 0; i < records.size(); i++) {
            RecordMetadata written = results.get(i).get();
            ProducerRecord<byte[], byte[]> r = records.get(i);
            print(written.partition(), written.offset(), written.timestamp(), r.key(), r.value(), r.headers());
        }
        if ("commit".equals(transaction)) {
            producer.commitTransaction();
        } else if ("abort".equals(transaction)) {
            producer.abortTransaction();
        } else {
            return;
        }
        awaitMarkers(topic, results, settings);
    }

    /** The coordinator answers before it has written the markers, and a reader that came at once would miss them. */
    static void awaitMarkers(String topic, List<Future<RecordMetadata>> results, Properties settings) throws Exception {
        Map<TopicPartition, Long> last = new HashMap<>();
        for (Future<RecordMetadata> result : results) {
            last.put(new TopicPartition(topic, result.get().partition()), result.get().offset());
        }
        Properties plain = new Properties();
        plain.putAll(settings);
        KafkaConsumer<byte[], byte[]> consumer = consumer(plain);
        while (consumer.endOffsets(last.keySet()).entrySet().stream().anyMatch(end -> end.getValue() <= last.get(end.getKey()) + 1)) {
            Thread.sleep(20);
        }
    }

    static List<ProducerRecord<byte[], byte[]>> parse(String topic, boolean explicitPartitions) throws IOException {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        ObjectMapper json = new ObjectMapper();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            JsonNode fields = json.readTree(line);
            Integer partition = explicitPartitions ? Integer.valueOf(fields.get("partition").asInt()) : null;
            long timestamp = fields.get("timestamp").asLong();
            ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition,
                    timestamp == 0 ? null : Long.valueOf(timestamp), fields.get("key").binaryValue(), fields.get("value").binaryValue());
            for (JsonNode header : fields.get("headers")) {
                record.headers().add(header.get("key").asText(), header.get("value").binaryValue());
            }
            records.add(record);
        }
        return records;
    }

    static void member(List<String> topics, Properties settings) {
        if (!"consumer".equals(settings.get("group.protocol"))) {
            settings.putIfAbsent("partition.assignment.strategy", RangeAssignor.class.getName());
            settings.putIfAbsent("session.timeout.ms", "10000");
            settings.putIfAbsent("heartbeat.interval.ms", "300");
        }
        new Thread(Peer::leaveAtEndOfInput).start();
        try (KafkaConsumer<byte[], byte[]> consumer = consumer(settings)) {
            consumer.subscribe(topics, new ConsumerRebalanceListener() {
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) { report("assigned", partitions); }
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) { report("revoked", partitions); }
            });
            // A record is reported only once it is committed, so that a test can rely on the group's offsets.
            List<ConsumerRecord<byte[], byte[]>> uncommitted = new ArrayList<>();
            while (!leaving) {
                consumer.poll(POLL).forEach(uncommitted::add);
                if (!uncommitted.isEmpty() && commit(consumer)) {
                    uncommitted.forEach(r -> out.println(
                            "{\"consumed\":{" + place(r.topic(), r.partition()) + ",\"offset\":" + r.offset() + "}}"));
                    uncommitted.clear();
                    out.flush();
                }
            }
        }
    }

    static boolean commit(KafkaConsumer<byte[], byte[]> consumer) {
        try {
            consumer.commitSync();
            return true;
        } catch (KafkaException e) { // a rebalance, or a coordinator that is away
            System.err.println(e);
            return false;
        }
    }

    static void leaveAtEndOfInput() {
        try {
            System.in.readAllBytes();
            leaving = true;
            Thread.sleep(30_000); // with the cluster gone, leaving may never finish
        } catch (IOException | InterruptedException e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    static void report(String change, Collection<TopicPartition> partitions) {
        StringJoiner list = new StringJoiner(",", "{\"" + change + "\":[", "]}");
        partitions.forEach(p -> list.add("{" + place(p.topic(), p.partition()) + "}"));
        out.println(list);
        out.flush();
    }

    static String place(String topic, int partition) {
        return "\"topic\":" + quote(topic) + ",\"partition\":" + partition;
    }

    static void print(int partition, long offset, long timestamp, byte[] key, byte[] value, Iterable<Header> headers) {
        StringJoiner list = new StringJoiner(",", "[", "]").setEmptyValue("null");
        headers.forEach(h -> list.add("{\"key\":" + quote(h.key()) + ",\"value\":" + base64(h.value()) + "}"));
        out.println("{\"partition\":" + partition + ",\"offset\":" + offset + ",\"timestamp\":" + timestamp
                + ",\"key\":" + base64(key) + ",\"value\":" + base64(value) + ",\"headers\":" + list + "}");
    }

    static String base64(byte[] bytes) {
        return bytes == null ? "null" : '"' + Base64.getEncoder().encodeToString(bytes) + '"';
    }

    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            quoted.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return quoted.append('"').toString();
    }
}
