/* Prints the share of simulated series in which `sonde trend check` would raise an alarm.
 * Arguments: TRIALS HISTORY NOISE STEP SPIKE MODE_RATE, as in Scenario. */
#include "support/trend_simulation.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    enum { ARGUMENTS = 6 };
    double given[ARGUMENTS] = {0};
    for (int i = 1; i < argc && i <= ARGUMENTS; i++)
        given[i - 1] = strtod(argv[i], NULL);
    if (given[0] < 1 || given[1] < STEPS_LEAST_POINTS ||
        given[1] > SIMULATED_MOST_POINTS - SIMULATED_PATIENCE)
        return 2;
    Scenario scenario = {(size_t)given[1], given[2], given[3], given[4], given[5]};
    printf("%.8f\n", simulated_alarm_rate(scenario, (size_t)given[0]));
    return 0;
}
