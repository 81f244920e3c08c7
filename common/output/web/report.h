/* The stage that writes the HTML report, to be the delegate of sp-plot. */
#pragma once

#include "output/svg/plot.h"

struct stage *report_plot_create(struct plot_options options);
