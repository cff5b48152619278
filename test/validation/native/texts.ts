// Text for the fields of native kinds, chosen by the field's name. Each list mixes what the API server accepts with what it refuses.

const words = (text: string) => text.split(/\s+/).map((word) => word.replaceAll("·", " "));
const podSecurity = (mode: string) => `pod-security.kubernetes.io/${mode}`;

const names = [
  ...words("web web web data data files setup other other http a.b Web a_b 1a a- a/b .. a%b"),
  "a".repeat(53),
  "a".repeat(63),
  "a".repeat(64),
];
const labelKeys = words("app app app zone tier example.com/team Example.com/a a/b/c a·b job-name controller-uid metadata.name");
const paths = words("a a b dir/file /data /data /other ../a a/../b ..a ./a / /a//b /a/.. /a%2fb .*");
const addresses = words(
  "10.96.0.77 10.96.0.78 192.0.2.1 010.0.0.1 ::1 2001:db8::1 127.0.0.1 169.254.0.1 224.0.0.1 0.0.0.0 host 10.0.0.0/8",
);
const ranges = words(
  "10.0.0.0/8 10.1.0.0/16 10.1.2.3/16 0.0.0.0/0 192.0.2.0/24 2001:db8::/32 10.0.0.1 10.0.0.0/33 ·10.0.0.0/8 010.2.0.0/16",
);
const hosts = words("example.com example.com *.example.com * a.*.com Example.com example.com. 192.0.2.1 a_b.example.com _a.com . a:80");
const resourceNames = words(
  "cpu cpu cpu memory memory memory ephemeral-storage storage storage hugepages-2Mi example.com/gpu gpu pods kubernetes.io/a",
);
const appArmor = "container.apparmor.security.beta.kubernetes.io";

export const quantities = [...words("1 2 100m 0.5 1.5 1m 0 -1 1Mi 4Mi 512Mi 1024Mi 1Gi 2Gi 1.5Gi 1G 1e3 0.0001 1k 1GB"), 1, 0.25];
export const portsAndShares = [0, 1, 1, 2, 80, 80, 65536, -1, ...words("http http 80 HTTP a--b prometheus-metrics 0% 25% 100% 101% 1.5%")];
export const numbers = [0, 0, 1, 1, 1, 2, 3, 5, 30, 31, 80, 100, 101, 420, 600, 644, 1801, 3601, 30080, 65536, 86401, 100001, -1];

/** The first pattern that matches `Type.field` decides. */
const byField: [RegExp, string[]][] = [
  [/\.image$/, [...words("web web:1 web:latest example.com:5000/web Web ·web"), `web@sha256:${"a".repeat(64)}`]],
  [
    /\.fieldPath$/,
    words(
      "metadata.name metadata.labels metadata.labels['app'] metadata.annotations['A/b'] metadata.labels['a·b'] spec.host status.podIP status.phase spec['a'] a",
    ),
  ],
  [/ResourceFieldSelector\.resource$/, words("limits.cpu requests.memory limits.ephemeral-storage limits.hugepages-2Mi memory")],
  [/\.resourceName$|ResourceMetricSource\.name$/, resourceNames],
  [/ResizePolicy\.restartPolicy$/, words("NotRequired RestartContainer Never")],
  [/Container\.restartPolicy$/, words("Always Always Never")],
  [/\.recursiveReadOnly$/, words("Enabled IfPossible Disabled Yes")],
  [/\.seLinuxChangePolicy$/, words("Recursive MountOption Other")],
  [/SELinuxOptions\.type$/, words("container_t container_engine_t spc_t")],
  [/Capabilities\./, words("ALL all NET_BIND_SERVICE CHOWN NET_RAW CAP_SYS_ADMIN")],
  [
    /Sysctl\.name$/,
    words(
      "net.ipv4.tcp_syncookies net.ipv4.tcp_rmem net.ipv4.tcp_keepalive_time net.ipv4.ip_local_reserved_ports kernel/sem kernel.shm_rmid_forced A",
    ),
  ],
  [/PodOS\.name$/, words("linux windows windows mac")],
  [/\.runAsUserName$/, words("user domain\\user a\\b\\c a@b .")],
  [/LabelSelectorRequirement\.operator$/, words("In In NotIn Exists DoesNotExist Gt")],
  [
    /\.(schedule)$/,
    words(
      "*/5·*·*·*·* 0·0·1·JAN·mon-fri 0·0·?·*·7 1,2-4/2·*·*·*·* 5/15·*·*·*·* @daily @every·90m @every·1d @reboot 0·0·0·*·* *·*·*·* TZ=UTC·0·3·*·*·* 0·0·L·*·* 1,,2·*·*·*·* *-5·*·*·*·*",
    ),
  ],
  [
    /\.timeZone$/,
    words(
      "UTC Etc/UTC Europe/Berlin Asia/Kolkata America/Argentina/Buenos_Aires US/Pacific Etc/GMT+5 EST5EDT CET utc europe/berlin PST Local +02:00 Mars/Base",
    ),
  ],
  [/\.succeededIndexes$/, words("0 0,2-3 1-9 2,1 1-1 a")],
  [/\.managedBy$|\.loadBalancerClass$|\.finalizers$/, words("example.com/a example.com/b kubernetes orphan foregroundDeletion plain a·b")],
  [/Pattern\.status$/, words("True False Maybe")],
  [/\.when(Deleted|Scaled)$/, words("Retain Delete Keep")],
  [/\.trafficDistribution$/, words("PreferClose PreferSameZone PreferSameNode Near")],
  [/\.clusterIPs?$/, words("None None 10.96.0.77 none")],
  [/\.(ip|externalIPs|nameservers|hostIP)$/, addresses],
  [/\.(cidr|except|loadBalancerSourceRanges)$/, ranges],
  [/\.(host|hosts|hostnames|externalName|searches)$/, hosts],
  [/\.iqn$|\.initiatorName$/, words("iqn.2001-04.com.example:a iqn.a eui.0123456789abcdef a")],
  [/\.registry$|\.diskURI$/, words("a:1 a https://a /subscriptions/a")],
  [/[pP]ath(Expr)?$|\.localhostProfile$|\.directory$/, paths],
  [/MetricSpec\.type$/, words("Resource Pods Object External ContainerResource resource")],
  [/MetricTarget\.type$/, words("Utilization Value AverageValue Percent")],
  [/ScalingPolicy\.type$|\.selectPolicy$/, words("Pods Percent Max Min Disabled")],
  [
    /Secret\.type$/,
    words(
      "Opaque a/b kubernetes.io/tls kubernetes.io/basic-auth kubernetes.io/dockerconfigjson kubernetes.io/ssh-auth kubernetes.io/service-account-token",
    ),
  ],
  [/\.kind$/, words("Role ClusterRole User Group ServiceAccount PersistentVolumeClaim VolumeSnapshot ReplicationController a/b")],
  [/\.apiGroup$/, words("rbac.authorization.k8s.io snapshot.storage.k8s.io a/v1")],
  [/\.apiVersion$/, words("v1 v1 apps/v1 a/b/c")],
  [/(Requirement|Toleration)\.key$|[kK]eys$|\.topologyKey$|\.conditionType$|Pattern\.type$/, labelKeys],
  [/EnvVar\.name$|\.prefix$/, words("A B a.b 1a a=b é a·b")],
];

export function textsFor(field: string) {
  return byField.find(([pattern]) => pattern.test(field))?.[1] ?? names;
}

/** The keys of a map, and where they have special values, those too. */
export function entriesFor(field: string): [string[], string[]?] {
  if (/\.(limits|requests|overhead)$/.test(field)) return [resourceNames];
  if (/[dD]ata$/.test(field))
    return [words("a a b.yaml A_B a/b a·b .. ..a username ssh-privatekey .dockerconfigjson"), words("YQ== e30= {}")];
  if (!field.endsWith(".annotations"))
    return [
      [...labelKeys, podSecurity("enforce"), podSecurity("warn-version")],
      [...names, "restricted", "v1.30"],
    ];
  const keys = `note Example.com/A a·b ${appArmor}/web ${appArmor}/none seccomp.security.alpha.kubernetes.io/pod kubernetes.io/ingress.class
    controller.kubernetes.io/pod-deletion-cost service.beta.kubernetes.io/load-balancer-source-ranges kubernetes.io/service-account.name`;
  return [words(keys), words("runtime/default unconfined localhost/a web 5 10.0.0.0/8")];
}
