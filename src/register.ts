import { register } from "./transport/channel/register.ts";

register();
