export default {
  dialect: 'postgresql',
  schema: './libs/db/schema/*.ts',
  out: './libs/db/migrations',
  casing: 'snake_case',
};
