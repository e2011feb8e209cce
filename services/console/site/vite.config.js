import { defaultClientConditions } from 'vite';

export default {
  base: '/console/',
  resolve: { conditions: ['belfry-source', ...defaultClientConditions] },
  build: {
    emptyOutDir: true,
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
    // The component libraries mark their files for server rendering, which means nothing here.
    rolldownOptions: {
      onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
    },
  },
};
