// Puts Grafana's types together as Grafana does for each kind of panel. grafana-schema appends the dashboard.
import * as schema from "@grafana/schema";
import * as gauge from "@grafana/schema/dist/types/raw/composable/gauge/panelcfg/x/types.gen";
import * as stat from "@grafana/schema/dist/types/raw/composable/stat/panelcfg/x/types.gen";
import * as timeseries from "@grafana/schema/dist/types/raw/composable/timeseries/panelcfg/x/types.gen";
import {Dashboard, Panel} from "@grafana/schema/dist/types/raw/dashboard/x/types.gen";

// JSON has the values of enums, and not their names.
type Json<T> = T extends string ? `${T}` : T extends object ? {[Key in keyof T]: Json<T[Key]>} : T;

// Grafana fills in the options that a panel leaves out. Prometheus' queries are in another package.
type PanelOf<Kind, Options> = Json<Omit<Panel, "type" | "options" | "targets">> & {
    type: Kind,
    options?: Json<Partial<Options>>,
    targets: (schema.DataQuery & {expr: string, legendFormat?: string, instant?: boolean})[],
};

type CheckedDashboard = Json<Omit<Dashboard, "panels">> & {
    panels: (PanelOf<"stat", stat.Options> | PanelOf<"gauge", gauge.Options> | PanelOf<"timeseries", timeseries.Options>)[],
};
