/* Prints the share of simulated series in which `sonde trend check` would raise an alarm.
 * Arguments: TRIALS HISTORY NOISE STEP SPIKE MODE_RATE RUNS SHARED_NOISE PATIENCE UNCONFIRMED,
 * as in Scenario. */
#include "support/trend_simulation.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    enum { ARGUMENTS = 10 };
    double given[ARGUMENTS] = {0};
    for (int i = 1; i < argc && i <= ARGUMENTS; i++)
        given[i - 1] = strtod(argv[i], NULL);
    if (given[0] < 1 || given[1] < STEPS_LEAST_POINTS ||
        given[1] > SIMULATED_MOST_POINTS - SIMULATED_PATIENCE || given[6] > SIMULATED_MOST_RUNS ||
        given[8] > SIMULATED_PATIENCE)
        return 2;
    Scenario scenario = {.history = (size_t)given[1],
                         .noise = given[2],
                         .step = given[3],
                         .spike = given[4],
                         .mode_rate = given[5],
                         .runs = (size_t)given[6],
                         .shared_noise = given[7],
                         .patience = (size_t)given[8],
                         .unconfirmed = given[9] != 0};
    printf("%.8f\n", simulated_alarm_rate(scenario, (size_t)given[0]));
    return 0;
}
