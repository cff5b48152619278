import type { V1CronJob, V1CronJobSpec } from "@kubernetes/client-node";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { isTimeZone, scheduleProblem } from "./cron-schedule";
import { checkJobSpec, prepareJobSpec } from "./job-spec";

/** The name of each Job is that of the CronJob and eleven more characters. */
const maxNameLength = 52;

function checkSchedule({ schedule, timeZone }: V1CronJobSpec, old: V1CronJobSpec | undefined, at: Field): void {
  if (!at.needs(schedule)) return;
  const problem = scheduleProblem(schedule);
  if (problem)
    at.invalid(schedule, problem, `Must be a schedule such as "30 3 * * 1-5": minute, hour, day, month and weekday (${problem}).`);
  if (!schedule.includes("TZ")) return;
  if (!old?.schedule.includes("TZ"))
    at.invalid(
      schedule,
      "cannot use TZ or CRON_TZ in schedule, use timeZone field instead",
      "Give the time zone in timeZone, not in the schedule.",
    );
  else if (timeZone !== undefined) at.invalid(schedule, "cannot use both timeZone field and TZ or CRON_TZ in schedule");
}

function checkTimeZone(name: string, at: Field): void {
  const plain = 'Must be a name from the time zone database, such as "Europe/Berlin" or "Etc/UTC".';
  if (!name) at.invalid(name, "timeZone must be nil or non-empty string", plain);
  else if (name.toLowerCase() === "local")
    at.invalid(name, "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones", plain);
  else if (!isTimeZone(name)) at.invalid(name, `unknown time zone ${name}`, plain);
}

export const cronJob: KindRules<V1CronJob> = {
  prepare({ spec }, at) {
    spec.concurrencyPolicy ??= "Allow";
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    prepareJobSpec(spec.jobTemplate.spec!, at.to("spec", "jobTemplate").to("spec"));
  },
  check({ metadata: { name }, spec }, root, old) {
    const at = root.to("spec");
    if (!old && name.length > maxNameLength)
      root
        .to("metadata", "name")
        .invalid(name, `must be no more than ${maxNameLength} characters`, `Must be ${maxNameLength} characters or fewer.`);
    checkSchedule(spec, old?.spec, at.to("schedule"));
    if (spec.timeZone !== undefined) checkTimeZone(spec.timeZone, at.to("timeZone"));
    at.to("concurrencyPolicy").oneOf(spec.concurrencyPolicy, ["Allow", "Forbid", "Replace"]);
    for (const key of ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] as const)
      at.to(key).notNegative(spec[key]);

    const [job, jobAt] = [spec.jobTemplate.spec!, at.to("jobTemplate", "spec")];
    const plain = "Remove this, since Kubernetes generates the selector of each Job.";
    checkJobSpec(job, jobAt);
    if (job.selector) jobAt.to("selector").invalid(job.selector, "`selector` will be auto-generated", plain);
    if (job.manualSelector) jobAt.to("manualSelector").unsupported("true", ["nil", "false"], plain);
  },
};
