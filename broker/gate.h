/* Puts a job to the policy, and acts on a refusal. */
#ifndef STOCKADE_BROKER_GATE_H
#define STOCKADE_BROKER_GATE_H

#include "broker/job_json.h"
#include "broker/request.h"
#include "quotas/rules.h"

/* Has no effect. sinks are those that the route adds to the job's own. The result lasts until the
 * event loop turns. */
struct decision gate_decide(const struct broker *broker, const struct caller *caller,
                            const struct parsed_job *parsed, unsigned sinks);
/* The answer to a decision that does not allow. */
void gate_problem(const struct decision *decision, struct problem *problem);
/* Writes the audit event of such a decision, and carries out the policy's fallback. */
void gate_refuse(struct broker *broker, const struct caller *caller, const struct job *job,
                 const struct decision *decision);

#endif
